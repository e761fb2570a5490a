add_library(fuzz_library STATIC support.cc)
target_link_libraries(fuzz_library PUBLIC feedline_objects)
target_link_options(fuzz_library INTERFACE -fsanitize=fuzzer)

file(GLOB fuzzers CONFIGURE_DEPENDS targets/*.cc)
foreach(source ${fuzzers})
  cmake_path(GET source STEM name)
  add_executable(fuzz_${name} ${source})
  target_include_directories(fuzz_${name} PRIVATE .)
  target_link_libraries(fuzz_${name} PRIVATE fuzz_library)
endforeach()

# This serves them all. The HTTP module is never put beside them, so no URL that they make up is contacted.
use_module(fuzz_video ffmpeg)
