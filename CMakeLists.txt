cmake_minimum_required(VERSION 3.25)
project(feedline VERSION 0.1.0 LANGUAGES CXX)

option(FEEDLINE_TESTS "Build the C++ tests and examples" OFF)
option(FEEDLINE_FUZZ "Build the fuzzers, which need clang" OFF)
option(FEEDLINE_PYTHON "Build the Python extension" OFF)
option(FEEDLINE_JAVA "Build feedline.jar" ${FEEDLINE_TESTS})
option(FEEDLINE_UNITY "Compile the sources of a folder as one unit" ON)
set(FEEDLINE_CUDA_ARCH all-major CACHE STRING "GPU architectures, as nvcc -arch takes them")
set(FEEDLINE_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/modules.cmake)
include(cmake/unity.cmake)
include(GNUInstallDirs)

# The tests link these objects directly, to reach what the shared library hides.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cc)
add_library(feedline_objects OBJECT ${sources})
target_include_directories(feedline_objects PUBLIC include src)
target_link_libraries(feedline_objects PUBLIC feedline_dependencies)
unite_by_folder(feedline_objects)
# In a large unit, the compiler inlines less of these hot loops.
set_property(SOURCE src/readers/example.cc src/readers/tfrecord.cc PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
set_property(SOURCE src/core/settings.cc PROPERTY COMPILE_DEFINITIONS
  FEEDLINE_VERSION="${PROJECT_VERSION}")
set_property(SOURCE src/inspect/font.cc PROPERTY COMPILE_DEFINITIONS FEEDLINE_FONT="${SHEET_FONT}")

add_library(feedline SHARED)
add_library(feedline::feedline ALIAS feedline)
target_link_libraries(feedline PRIVATE feedline_objects feedline_dependencies)
target_include_directories(feedline PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(feedline PUBLIC cxx_std_20)
# Calls within the library need no detour through its table of symbols.
target_link_options(feedline PRIVATE -Wl,-Bsymbolic-functions)
export_only_the_api(feedline)

if(FEEDLINE_TESTS)
  enable_testing()
endif()

add_subdirectory(modules/ffmpeg)
add_subdirectory(modules/cuda)
add_subdirectory(modules/http)
add_subdirectory(cli)
add_subdirectory(bindings/c)
if(FEEDLINE_JAVA)
  add_subdirectory(bindings/java)
endif()
if(FEEDLINE_PYTHON)
  add_subdirectory(bindings/python)
endif()
include(cmake/install.cmake)

if(FEEDLINE_FUZZ)
  add_subdirectory(tests/fuzz)
endif()

if(FEEDLINE_TESTS)
  add_subdirectory(tests/cpp)
  add_executable(train_loop examples/train_loop.cc)
  target_link_libraries(train_loop PRIVATE feedline::feedline)
endif()
