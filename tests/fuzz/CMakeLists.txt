# add_fuzzer(NAME SOURCE...) builds NAME.cc with libFuzzer, and with only those sources of src/,
# which may be patterns. Its first inputs are in seeds/NAME.
function(add_fuzzer name)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/src/)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_executable(fuzz_${name} ${name}.cc ${sources})
  target_link_libraries(fuzz_${name} PRIVATE fuzz_core)
endfunction()

set(core buffer_pool cpus dtype error hash json options random secrets settings shape tensor value)
list(TRANSFORM core REPLACE .+ ${PROJECT_SOURCE_DIR}/src/core/\\0.cc)
add_library(fuzz_core STATIC ${core})
target_include_directories(fuzz_core PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fuzz_core PUBLIC feedline_dependencies)
# Only GCC defines the second, which makes the buffer pool mark the ends of its buffers.
target_compile_definitions(fuzz_core PRIVATE FEEDLINE_VERSION="${PROJECT_VERSION}" __SANITIZE_ADDRESS__)
target_compile_options(fuzz_core INTERFACE -fsanitize=fuzzer)
target_link_options(fuzz_core INTERFACE -fsanitize=fuzzer)

add_fuzzer(jpeg
  media/image/jpeg/*.cc media/image/kernels/idct.cc media/image/kernels/unstuff.cc
  media/image/kernels/ycc.cc media/image/codecs/exif.cc media/image/codecs/raster.cc
  storage/inflate.cc storage/lanes.cc storage/path.cc storage/record_cache.cc storage/url.cc)
