pkg_check_modules(FFMPEG IMPORTED_TARGET
  libavformat>=59.27 libavcodec libavutil libswscale libswresample)
if(NOT FFMPEG_FOUND)
  message(STATUS "Building without FFmpeg: no video, and only libsndfile's sounds")
  return()
endif()

add_feedline_module(ffmpeg PkgConfig::FFMPEG fmt::fmt)
