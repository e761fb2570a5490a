find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# It takes the CUDA module's name, and its place beside the tests.
add_library(cuda_stand_in SHARED stand_in/stand_in.cc)
target_include_directories(cuda_stand_in PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(cuda_stand_in PRIVATE PkgConfig::MEDIA)
set_target_properties(cuda_stand_in PROPERTIES OUTPUT_NAME feedline_cuda)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(feedline_tests ${sources})
unite_by_folder(feedline_tests)
target_link_libraries(feedline_tests PRIVATE feedline_objects cuda_stand_in GTest::gmock_main rapidcheck)
use_module(feedline_tests ffmpeg)
use_module(feedline_tests http)
# The tests compile several times quicker this way, and the library keeps its optimisation.
target_compile_options(feedline_tests PRIVATE -O0)

add_test(NAME feedline_tests COMMAND feedline_tests --gtest_brief=1)
set_tests_properties(feedline_tests PROPERTIES
  ENVIRONMENT "RC_PARAMS=seed=1 max_success=200" WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} TIMEOUT 900)
