#pragma once

#include <feedline/tensor.h>

#include <string_view>

// Work on decoded audio: (frames) or (frames, channels). Each returns its input if nothing changes.

namespace feedline::media {

inline constexpr int kHighestRate = 10'000'000;

constexpr bool is_sample_type(DType dtype) {
  return dtype == DType::float32 || dtype == DType::int16 || dtype == DType::int32;
}

// These throw an OptionError.
void check_rate(std::string_view name, double rate);
void check_quality(double quality);

/// The mean of the channels of float32 (frames, channels).
Tensor downmix(const Tensor& samples);

/// Converts between sample types. Integers span what floats do from -1 to 1, and clip there.
Tensor at_full_scale(const Tensor& samples, DType dtype);

constexpr std::int64_t resampled_frames(std::int64_t frames, std::int64_t from, std::int64_t to) {
  return ((frames * to) + from - 1) / from;
}

/// For float32. The rates need not be whole.
Tensor resample_audio(const Tensor& samples, double from, double to, double quality);

}  // namespace feedline::media
