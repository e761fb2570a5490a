find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS native/*.cc)
# The stable ABI takes effect from Python 3.12 on.
nanobind_add_module(_native STABLE_ABI NB_SUPPRESS_WARNINGS ${sources})
unite_by_folder(_native)
target_link_libraries(_native PRIVATE feedline::feedline)
# For a few helpers that are headers alone.
target_include_directories(_native PRIVATE ${PROJECT_SOURCE_DIR}/src)
