find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS native/*.cc)
nanobind_add_module(_native NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_native PRIVATE feedline::feedline)
# For a few helpers that are headers alone.
target_include_directories(_native PRIVATE ${PROJECT_SOURCE_DIR}/src)

set_target_properties(_native PROPERTIES INSTALL_RPATH $ORIGIN/lib)
set_target_properties(feedline_cli PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
install(TARGETS _native LIBRARY DESTINATION feedline COMPONENT python)
install(TARGETS feedline LIBRARY DESTINATION feedline/lib COMPONENT python)
install(TARGETS feedline_cli RUNTIME DESTINATION feedline/bin COMPONENT python)
