#include "media/audio/samples.h"

#include <soxr.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/error.h"
#include "media/image/codecs/handle.h"

namespace feedline::media {
namespace {

// soxr takes very long to set up for a rise far beyond any in use.
constexpr std::int64_t kSteepestRatio = 1000;
// Fed in pieces, soxr's buffers stay in the processor's cache.
constexpr std::size_t kPieceFrames = 4096;

template <class T>
constexpr double kFullScale = -static_cast<double>(std::numeric_limits<T>::min());

template <class T>
void to_integers(std::span<const float> samples, std::span<T> out) {
  std::ranges::transform(samples, out.begin(), [](float sample) {
    const double level = std::isnan(sample) ? 0 : std::rint(sample * kFullScale<T>);
    return static_cast<T>(std::clamp(level, -kFullScale<T>, kFullScale<T> - 1));
  });
}

template <class T>
void to_floats(std::span<T> samples, std::span<float> out) {
  std::ranges::transform(samples, out.begin(),
                         [](T level) { return static_cast<float>(level / kFullScale<T>); });
}

unsigned long recipe_for(double quality) {
  return quality < 25 ? SOXR_LQ : quality < 50 ? SOXR_MQ : quality < 75 ? SOXR_HQ : SOXR_VHQ;
}

void check_soxr(soxr_error_t error) {
  if (error != nullptr) fail<Error>("soxr: {}", error);
}

}  // namespace

void check_rate(std::string_view name, double rate) {
  require(rate >= 1 && rate <= kHighestRate && rate == std::floor(rate),
          "{} must be a whole number from 1 to {}, got {}", name, kHighestRate, rate);
}

void check_quality(double quality) {
  require(quality >= 0 && quality <= 100, "quality must be between 0 and 100, got {}", quality);
}

Tensor downmix(const Tensor& samples) {
  const std::int64_t frames = samples.shape()[0];
  const std::int64_t channels = samples.shape()[1];
  if (channels == 1) return samples.reshaped({frames});
  Tensor mixed = Tensor::empty(DType::float32, {frames});
  const float* frame = samples.span<float>().data();
  const std::span<float> out = mixed.span<float>();
  if (channels == 2) {  // With the count known, the compiler uses vectors.
    for (std::int64_t i = 0; i < frames; ++i) out[i] = (frame[2 * i] + frame[(2 * i) + 1]) / 2;
    return mixed;
  }
  for (float& mean : out) {
    mean = std::accumulate(frame, frame + channels, 0.0F) / static_cast<float>(channels);
    frame += channels;
  }
  return mixed;
}

Tensor at_full_scale(const Tensor& samples, DType dtype) {
  if (samples.dtype() == dtype) return samples;
  Tensor out = Tensor::empty(dtype, samples.shape());
  if (dtype == DType::int16) {
    to_integers(samples.span<float>(), out.span<std::int16_t>());
  } else if (dtype == DType::int32) {
    to_integers(samples.span<float>(), out.span<std::int32_t>());
  } else if (samples.dtype() == DType::int16) {
    to_floats(samples.span<std::int16_t>(), out.span<float>());
  } else {
    to_floats(samples.span<std::int32_t>(), out.span<float>());
  }
  return out;
}

Tensor resample_audio(const Tensor& samples, double from, double to, double quality) {
  if (from == to) return samples;
  if (std::max(from, to) > kSteepestRatio * std::min(from, to))
    fail<DataError>("{} Hz and {} Hz differ by more than a factor of {}", from, to, kSteepestRatio);
  Shape shape = samples.shape();
  const std::int64_t channels = shape.without_front().elements();
  shape[0] = static_cast<std::int64_t>(std::ceil(static_cast<double>(shape[0]) * to / from));
  Tensor result = Tensor::empty(DType::float32, shape);
  if (result.bytes().empty()) return result;

  const soxr_quality_spec_t filter = soxr_quality_spec(recipe_for(quality), 0);
  const soxr_runtime_spec_t one_thread = soxr_runtime_spec(1);
  soxr_error_t error = nullptr;
  const Handle<soxr, soxr_delete> resampler(
      soxr_create(from, to, channels, &error, nullptr, &filter, &one_thread));
  check_soxr(error);

  // Silence follows the audio until the result is full. soxr's own ending would round the length.
  const std::vector<float> silence(kPieceFrames * channels);
  std::span<const float> in = samples.span<float>();
  for (std::span<float> out = result.span<float>(); !out.empty();) {
    const auto piece = in.empty() ? silence : in.first(std::min(in.size(), silence.size()));
    std::size_t written = 0;
    check_soxr(soxr_process(resampler.get(), piece.data(), piece.size() / channels, nullptr,
                            out.data(), out.size() / channels, &written));
    in = in.subspan(std::min(in.size(), piece.size()));
    out = out.subspan(written * channels);
  }
  return result;
}

}  // namespace feedline::media
