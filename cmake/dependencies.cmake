find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(GIF REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
find_path(STB_INCLUDE_DIR stb/stb_truetype.h REQUIRED)
find_file(SHEET_FONT DejaVuSans.ttf PATHS /usr/share/fonts
  PATH_SUFFIXES truetype/dejavu dejavu-sans-fonts dejavu TTF REQUIRED)
pkg_check_modules(MEDIA REQUIRED IMPORTED_TARGET
  libisal libzstd libhwy>=1.0.3 libjpeg libwebp libwebpdemux libtiff-4>=4.5 libopenjp2>=2.5
  simdjson sndfile libmpg123 soxr yaml-0.1 pugixml snappy liblz4 libbrotlidec blosc)

add_library(feedline_dependencies INTERFACE)
target_link_libraries(feedline_dependencies INTERFACE
  Threads::Threads GIF::GIF fmt::fmt nlohmann_json::nlohmann_json PkgConfig::MEDIA)
target_include_directories(feedline_dependencies SYSTEM INTERFACE
  ${DLPACK_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR} ${PROTOZERO_INCLUDE_DIR} ${STB_INCLUDE_DIR})
# Without io_uring, small records take a system call each.
option(FEEDLINE_IO_URING "Use liburing if it is found" ON)
if(FEEDLINE_IO_URING)
  pkg_check_modules(URING IMPORTED_TARGET liburing)
endif()
if(FEEDLINE_IO_URING AND URING_FOUND)
  target_link_libraries(feedline_dependencies INTERFACE PkgConfig::URING)
  set_property(SOURCE src/platform/read_queue.cc PROPERTY COMPILE_DEFINITIONS FEEDLINE_HAS_IO_URING)
endif()
# The kernels keep vectors in arrays and structs, which scalable instruction sets do not allow.
target_compile_definitions(feedline_dependencies INTERFACE
  "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
# Newer releases leave fmt::format out of the light header unless they are asked.
if(fmt_VERSION VERSION_GREATER_EQUAL 12)
  add_compile_definitions(FMT_DEPRECATED_HEAVY_CORE)
endif()
