add_library(feedline_c SHARED batch.cc dataset.cc loader.cc ops.cc options.cc)
unite_by_folder(feedline_c)
add_library(feedline_mxnet SHARED mxnet.cc)
# For a few helpers that are headers alone.
target_include_directories(feedline_c PRIVATE ${PROJECT_SOURCE_DIR}/src)

foreach(name c mxnet)
  add_library(feedline::${name} ALIAS feedline_${name})
  target_link_libraries(feedline_${name} PRIVATE feedline::feedline)
  target_include_directories(feedline_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  set_target_properties(feedline_${name} PROPERTIES EXPORT_NAME ${name})
  export_only_the_api(feedline_${name})
endforeach()

if(FEEDLINE_TESTS)
  enable_language(C)
  add_executable(c_example ${PROJECT_SOURCE_DIR}/examples/train_loop.c)
  add_executable(c_test ${PROJECT_SOURCE_DIR}/tests/c/interfaces_test.c)
  set_target_properties(c_example c_test PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
  target_link_libraries(c_example PRIVATE feedline::c)
  target_link_libraries(c_test PRIVATE feedline::c feedline::mxnet)
  target_include_directories(c_test SYSTEM PRIVATE ${DLPACK_INCLUDE_DIR})

  # The test leaves the images that the example then reads.
  set(images ${CMAKE_CURRENT_BINARY_DIR}/images)
  file(MAKE_DIRECTORY ${images})
  add_test(NAME c_test COMMAND c_test WORKING_DIRECTORY ${images})
  add_test(NAME c_example COMMAND c_example ${images})
  set_tests_properties(c_test PROPERTIES FIXTURES_SETUP images)
  set_tests_properties(c_example PROPERTIES FIXTURES_REQUIRED images)
  set_tests_properties(c_test c_example PROPERTIES
    ENVIRONMENT FEEDLINE_CACHE=${CMAKE_CURRENT_BINARY_DIR}/cache TIMEOUT 120)
endif()
