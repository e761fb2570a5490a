find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
add_subdirectory(fake_cuda)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(feedline_tests ${sources})
target_link_libraries(feedline_tests PRIVATE feedline_objects GTest::gmock_main rapidcheck)
use_module(feedline_tests ffmpeg)
use_module(feedline_tests http)
if(TARGET fake_cuda)
  file(GLOB gpu_sources CONFIGURE_DEPENDS gpu/*.cc)
  pkg_check_modules(ENCODERS REQUIRED IMPORTED_TARGET libavformat libavcodec libavutil)
  target_sources(feedline_tests PRIVATE ${gpu_sources})
  target_include_directories(feedline_tests PRIVATE .)
  target_link_libraries(feedline_tests PRIVATE fake_cuda PkgConfig::ENCODERS)
  add_dependencies(feedline_tests cuda_on_fakes)
endif()
unite_by_folder(feedline_tests)
# The tests compile several times quicker this way, and the library keeps its optimisation.
target_compile_options(feedline_tests PRIVATE -O0)

add_test(NAME feedline_tests COMMAND feedline_tests --gtest_brief=1)
set_tests_properties(feedline_tests PROPERTIES
  ENVIRONMENT "RC_PARAMS=seed=1 max_success=200" WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} TIMEOUT 900)
