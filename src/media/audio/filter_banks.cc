#include "media/audio/filter_banks.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace feedline::media {
namespace {

// Slaney's scale is linear up to 1 kHz, and logarithmic from there on.
constexpr double kKneeHertz = 1000;
constexpr double kKneeMel = 15;
const double kLogStep = std::log(6.4) / 27;

double mel_of(double hertz, bool is_htk) {
  if (is_htk) return 1127 * std::log1p(hertz / 700);
  return hertz < kKneeHertz ? hertz * kKneeMel / kKneeHertz
                            : kKneeMel + (std::log(hertz / kKneeHertz) / kLogStep);
}

double hertz_of(double mel, bool is_htk) {
  if (is_htk) return 700 * std::expm1(mel / 1127);
  return mel < kKneeMel ? mel * kKneeHertz / kKneeMel
                        : kKneeHertz * std::exp((mel - kKneeMel) * kLogStep);
}

double cosine_weight(int type, int length, int input, int output) {
  constexpr double kPi = std::numbers::pi;
  switch (type) {
    case 1:
      return (input == 0 || input == length - 1 ? 0.5 : 1) *
             std::cos(kPi * input * output / (length - 1));
    case 2: return std::cos(kPi * (input + 0.5) * output / length);
    case 3: return (input == 0 ? 0.5 : 1) * std::cos(kPi * input * (output + 0.5) / length);
    default: return std::cos(kPi * (input + 0.5) * (output + 0.5) / length);
  }
}

}  // namespace

Taps mel_taps(int bins, const MelOptions& options) {
  const double low = mel_of(options.lowest_hertz, options.is_htk);
  const double high = mel_of(options.highest_hertz, options.is_htk);
  const double bin_hertz = options.sample_rate / 2 / (bins - 1);
  std::vector<double> corners(options.filters + 2);
  for (int i = 0; i < options.filters + 2; ++i)
    corners[i] = hertz_of(low + ((high - low) * i / (options.filters + 1)), options.is_htk);

  const auto along = [&](double hertz) {
    return options.is_straight_in_mels ? mel_of(hertz, options.is_htk) : hertz;
  };
  Taps taps;
  taps.source_length = bins;
  const double widest = corners.back() - corners[options.filters - 1];
  taps.count = std::min(bins, static_cast<int>(widest / bin_hertz) + 2);
  for (int filter = 0; filter < options.filters; ++filter) {
    const double left = corners[filter];
    const double peak = corners[filter + 1];
    const double right = corners[filter + 2];
    const double height = options.normalizes ? 2 / (right - left) : 1;
    taps.first.push_back(std::min(static_cast<int>(left / bin_hertz), bins - taps.count));
    for (int tap = 0; tap < taps.count; ++tap) {
      const double at = along((taps.first.back() + tap) * bin_hertz);
      const double slope = std::min((at - along(left)) / (along(peak) - along(left)),
                                    (along(right) - at) / (along(right) - along(peak)));
      taps.weights.push_back(static_cast<float>(height * std::max(slope, 0.0)));
    }
  }
  return taps;
}

Taps cosine_taps(int length, int outputs, int type, bool is_orthonormal) {
  Taps taps;
  taps.source_length = taps.count = length;
  taps.first.resize(outputs);
  for (int output = 0; output < outputs; ++output) {
    for (int input = 0; input < length; ++input) {
      double scale = is_orthonormal ? std::sqrt(2.0 / length) : 1;
      if (is_orthonormal && type == 2 && output == 0) scale /= std::numbers::sqrt2;
      if (is_orthonormal && type == 3 && input == 0) scale *= std::numbers::sqrt2;
      taps.weights.push_back(
          static_cast<float>(scale * cosine_weight(type, length, input, output)));
    }
  }
  return taps;
}

}  // namespace feedline::media
