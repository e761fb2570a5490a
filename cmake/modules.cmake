# add_feedline_module(NAME LIBRARY...) builds the current folder as libfeedline_NAME.so, which
# libfeedline loads from beside itself on first use.
function(add_feedline_module name)
  set(module feedline_${name})
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  add_library(${module} MODULE ${sources})
  target_include_directories(${module} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${module} PRIVATE ${ARGN})
  set_target_properties(${module} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_dependencies(feedline ${module})
  if(FEEDLINE_PYTHON)
    install(TARGETS ${module} LIBRARY DESTINATION feedline/lib COMPONENT python)
  else()
    install(TARGETS ${module} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  endif()
endfunction()

# The tests hold the library's objects themselves, and so look for modules beside their program.
function(use_module_in_tests name)
  if(TARGET feedline_tests)
    add_dependencies(feedline_tests feedline_${name})
    file(CREATE_LINK ${PROJECT_BINARY_DIR}/libfeedline_${name}.so
      ${PROJECT_BINARY_DIR}/tests/cpp/libfeedline_${name}.so SYMBOLIC)
  endif()
endfunction()
