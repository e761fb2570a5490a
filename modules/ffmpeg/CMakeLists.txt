# libfeedline loads this module from its own folder, and works without it.
pkg_check_modules(FFMPEG IMPORTED_TARGET
  libavformat>=59.27 libavcodec libavutil libswscale libswresample)
if(NOT FFMPEG_FOUND)
  message(STATUS "Building without FFmpeg: no video, and only libsndfile's sounds")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(feedline_ffmpeg MODULE ${sources})
target_include_directories(feedline_ffmpeg PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(feedline_ffmpeg PRIVATE PkgConfig::FFMPEG fmt::fmt)
set_target_properties(feedline_ffmpeg PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(feedline feedline_ffmpeg)

if(FEEDLINE_PYTHON)
  install(TARGETS feedline_ffmpeg LIBRARY DESTINATION feedline/lib COMPONENT python)
else()
  install(TARGETS feedline_ffmpeg LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()

# The tests hold the library's objects themselves, and so look beside their program.
if(TARGET feedline_tests)
  add_dependencies(feedline_tests feedline_ffmpeg)
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/libfeedline_ffmpeg.so
    ${PROJECT_BINARY_DIR}/tests/cpp/libfeedline_ffmpeg.so SYMBOLIC)
endif()
