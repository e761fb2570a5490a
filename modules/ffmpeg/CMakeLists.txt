pkg_check_modules(FFMPEG IMPORTED_TARGET
  libavformat>=59.27 libavcodec libavutil libswscale libswresample)
if(NOT FFMPEG_FOUND)
  message(STATUS "Building without FFmpeg: no video, and only the audio that libsndfile reads")
  return()
endif()

add_feedline_module(ffmpeg PkgConfig::FFMPEG fmt::fmt)
