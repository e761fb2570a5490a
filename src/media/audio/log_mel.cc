#include "media/audio/log_mel.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "core/bytes.h"
#include "core/error.h"
#include "media/array/noise.h"
#include "media/audio/filter_banks.h"
#include "media/audio/log_bands.h"

namespace feedline::media {
namespace {

constexpr int kUsualTransform = 400;
constexpr int kWhisperRate = 16'000;
constexpr int kMostMels = 4096;
/// Their powers stay in the cache.
constexpr std::int64_t kFramesAtOnce = 64;

/// Whisper keeps 80 dB below a clip's loudest band, and then brings that to about -1 to 1.
void scale_as_whisper(std::span<float> levels) {
  // Lanes of their own let the compiler use vectors.
  std::array<float, 16> loudest;
  loudest.fill(-HUGE_VALF);
  for (std::size_t at = 0; at < levels.size(); at += loudest.size()) {
    const std::size_t count = std::min(loudest.size(), levels.size() - at);
    for (std::size_t i = 0; i < count; ++i) loudest[i] = std::max(loudest[i], levels[at + i]);
  }
  const float lowest = std::ranges::max(loudest) - 8;
  for (float& level : levels) level = (std::max(level, lowest) + 4) / 4;
}

}  // namespace

LogMel::LogMel(const audio::LogMelOptions& options, int rate)
    : options_(options),
      window_(options.win_length.value_or(
          is(Style::kaldi) ? rate / 40 : options.n_fft.value_or(kUsualTransform))),
      grid_(make_grid(rate)),
      spectrum_(transform_size(),
                is(Style::kaldi) ? povey_window(window_) : hann_window(window_, transform_size())),
      filters_(make_filters(rate)) {
  require(!is(Style::whisper) || rate == kWhisperRate,
          "Whisper's features need 16 kHz, and the audio has {} Hz: decode it with "
          "sample_rate=16000",
          rate);
  require(std::isfinite(options.dither + options.scale.value_or(0)),
          "dither and scale must be finite");
}

int LogMel::transform_size() const {
  const auto holding = static_cast<int>(std::bit_ceil<unsigned>(std::clamp(window_, 1, 1 << 30)));
  return options_.n_fft.value_or(is(Style::kaldi) ? holding : kUsualTransform);
}

FrameGrid LogMel::make_grid(int rate) const {
  const int hop = options_.hop_length.value_or(is(Style::torchaudio) ? window_ / 2 : rate / 100);
  if (is(Style::kaldi))
    return FrameGrid::of_kaldi(transform_size(), window_, hop, options_.snip_edges);
  FrameGrid grid = FrameGrid::of_torch(transform_size(), window_, hop, true);
  // Whisper leaves the last frame out.
  if (is(Style::whisper)) grid.surplus -= hop;
  return grid;
}

Taps LogMel::make_filters(int rate) const {
  const double lowest = options_.f_min.value_or(is(Style::kaldi) ? 20 : 0);
  const double highest = options_.f_max.value_or(rate / 2.0);
  require(options_.n_mels >= 1 && options_.n_mels <= kMostMels,
          "n_mels must be from 1 to {}, got {}", kMostMels, options_.n_mels);
  require(lowest >= 0 && lowest < highest && highest <= rate / 2.0,
          "f_min and f_max must rise from 0 to half of the rate, got {} and {}", lowest, highest);
  return mel_taps(spectrum_.bins(), {.filters = options_.n_mels,
                                     .sample_rate = static_cast<double>(rate),
                                     .lowest_hertz = lowest,
                                     .highest_hertz = highest,
                                     .is_htk = !is(Style::whisper),
                                     .normalizes = is(Style::whisper),
                                     .is_straight_in_mels = is(Style::kaldi)});
}

Shape LogMel::shape(std::int64_t samples) const {
  Shape shape{options_.n_mels, options_.n_mels};
  shape[time_axis()] = grid_.frames(samples);
  return shape;
}

std::int64_t LogMel::first_silent_frame(std::span<const float> samples) const {
  const std::int64_t frames = grid_.frames(std::ssize(samples));
  std::int64_t audible = std::ssize(samples);
  // As bytes, which the library compares many at a time.
  constexpr std::int64_t kStep = 256;
  static constexpr std::array<char, kStep * sizeof(float)> kZeros{};
  const std::string_view silence(kZeros.data(), kZeros.size());
  while (as_text(std::as_bytes(samples.first(audible))).ends_with(silence)) audible -= kStep;
  // The last frames see a mirror of what is before them.
  if (options_.dither != 0 || std::ssize(samples) - audible < grid_.length) return frames;
  return std::clamp<std::int64_t>(((audible + grid_.lead) / grid_.hop) + 1, 0, frames);
}

std::vector<float> LogMel::kaldi_frames(std::span<const float> stretch, std::int64_t count,
                                        Random& random) const {
  constexpr float kEmphasis = 0.97F;
  const auto scale = static_cast<float>(options_.scale.value_or(32768));
  const auto dither = static_cast<float>(options_.dither);
  std::vector<float> frames(count * window_);
  std::vector<float> frame(window_);
  std::vector<float> noise(window_);
  for (std::int64_t number = 0; number < count; ++number) {
    if (dither != 0) draw_normals(random, noise);
    for (int i = 0; i < window_; ++i)
      frame[i] = (scale * stretch[(number * grid_.hop) + i]) + (dither * noise[i]);
    const float mean = std::reduce(frame.begin(), frame.end()) / static_cast<float>(window_);
    float* out = &frames[number * window_];
    out[0] = (frame[0] - mean) - (kEmphasis * (frame[0] - mean));
    for (int i = 1; i < window_; ++i)
      out[i] = (frame[i] - mean) - (kEmphasis * (frame[i - 1] - mean));
  }
  return frames;
}

void LogMel::compute(std::span<const float> samples, Random random, float* out) const {
  const std::int64_t frames = grid_.frames(std::ssize(samples));
  const std::int64_t silent = first_silent_frame(samples);
  const float decades = is(Style::whisper) ? 1 : 10;
  std::vector<float> powers((spectrum_.bins() * kFramesAtOnce) + 16);
  LogBands job{filters_,
               is(Style::kaldi) ? std::numeric_limits<float>::epsilon() : 1e-10F,
               is(Style::kaldi) ? 1 : decades * std::numbers::log10e_v<float>,
               powers.data(),
               0,
               is(Style::kaldi) ? 1 : frames,
               is(Style::kaldi) ? options_.n_mels : 1};
  // One silent frame is computed, and the others are copies of it.
  const std::int64_t computed = std::min(silent + 1, frames);
  for (std::int64_t first = 0; first < computed; first += kFramesAtOnce) {
    job.frames = std::min(kFramesAtOnce, computed - first);
    std::vector<float> signal = grid_.stretch(samples, first, job.frames);
    if (is(Style::kaldi)) signal = kaldi_frames(signal, job.frames, random);
    spectrum_.compute(signal, is(Style::kaldi) ? window_ : grid_.hop, job.frames, false,
                      powers.data());
    write_log_bands(job, out + (first * job.frame_stride));
  }
  for (std::int64_t band = 0; band < options_.n_mels && computed < frames; ++band) {
    float* levels = out + (band * job.band_stride);
    const float level = levels[silent * job.frame_stride];
    for (std::int64_t frame = computed; frame < frames; ++frame)
      levels[frame * job.frame_stride] = level;
  }
  if (is(Style::whisper))
    scale_as_whisper({out, static_cast<std::size_t>(frames * options_.n_mels)});
}

}  // namespace feedline::media
