# libcurl and the libraries behind it take 10 ms to load, so only the first URL loads them.
pkg_check_modules(HTTP REQUIRED IMPORTED_TARGET libcurl>=7.88 pugixml)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(feedline_http MODULE ${sources})
target_include_directories(feedline_http PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(feedline_http PRIVATE PkgConfig::HTTP)
set_target_properties(feedline_http PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(feedline feedline_http)

if(FEEDLINE_PYTHON)
  install(TARGETS feedline_http LIBRARY DESTINATION feedline/lib COMPONENT python)
else()
  install(TARGETS feedline_http LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()

# The tests hold the library's objects themselves, and so look beside their program.
if(TARGET feedline_tests)
  add_dependencies(feedline_tests feedline_http)
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/libfeedline_http.so
    ${PROJECT_BINARY_DIR}/tests/cpp/libfeedline_http.so SYMBOLIC)
endif()
