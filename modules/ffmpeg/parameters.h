#pragma once

#include <cstdint>

namespace feedline::media::ffmpeg {

/// `VideoStream::parameters` is these numbers of FFmpeg's, and then the codec's extra data.
struct Parameters {
  std::int32_t codec;
  std::uint32_t codec_tag;
  std::int32_t height;
  std::int32_t width;
  std::int32_t pixel_format;
  std::int32_t bits_per_coded_sample;
  std::int32_t color_range;
  std::int32_t color_space;
  std::int32_t field_order;
  std::int32_t delay;
};

}  // namespace feedline::media::ffmpeg
