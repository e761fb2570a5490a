#include "media/audio/short_time.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/error.h"

namespace feedline::media {
namespace {

constexpr int kLargestTransform = 1 << 16;

void check_frames(int transform, int window, int hop) {
  require(transform >= 2 && transform <= kLargestTransform, "n_fft must be from 2 to {}, got {}",
          kLargestTransform, transform);
  require(window >= 2 && window <= transform, "win_length must be from 2 to n_fft, got {}", window);
  require(hop >= 1 && hop <= kLargestTransform, "hop_length must be from 1 to {}, got {}",
          kLargestTransform, hop);
}

double hann(double phase) { return 0.5 - (0.5 * std::cos(2 * std::numbers::pi * phase)); }

}  // namespace

FrameGrid FrameGrid::of_torch(int transform, int window, int hop, bool is_centered) {
  check_frames(transform, window, hop);
  const int lead = is_centered ? transform / 2 : 0;
  return {transform, hop, lead, (2 * lead) - transform + hop};
}

FrameGrid FrameGrid::of_kaldi(int transform, int window, int hop, bool snips_edges) {
  check_frames(transform, window, hop);
  if (snips_edges) return {window, hop, 0, hop - window};
  return {window, hop, (window / 2) - (hop / 2), hop / 2, true};
}

std::int64_t FrameGrid::frames(std::int64_t samples) const {
  return samples == 0 ? 0 : std::max<std::int64_t>(samples + surplus, 0) / hop;
}

std::vector<float> FrameGrid::stretch(std::span<const float> samples, std::int64_t first,
                                      std::int64_t count) const {
  if (count == 0) return {};
  const std::int64_t size = std::ssize(samples);
  const std::int64_t begin = (first * hop) - lead;
  const std::int64_t end = begin + ((count - 1) * hop) + length;
  if (begin >= 0 && end <= size) return {samples.begin() + begin, samples.begin() + end};

  const int repeated = repeats_edge ? 1 : 0;
  const std::int64_t period = std::max<std::int64_t>(2 * (size - 1 + repeated), 1);
  std::vector<float> covered(end - begin);
  for (std::int64_t at = begin; at < end; ++at) {
    const std::int64_t phase = at >= 0 && at < size ? at : ((at % period) + period) % period;
    covered[at - begin] = samples[phase < size ? phase : period - phase - repeated];
  }
  return covered;
}

std::vector<float> hann_window(int length, int padded) {
  std::vector<float> weights(padded);
  for (int i = 0; i < length; ++i)
    weights[((padded - length) / 2) + i] = static_cast<float>(hann(1.0 * i / length));
  return weights;
}

std::vector<float> povey_window(int length) {
  std::vector<float> weights(length);
  for (int i = 0; i < length; ++i)
    weights[i] = static_cast<float>(std::pow(hann(i / (length - 1.0)), 0.85));
  return weights;
}

}  // namespace feedline::media
