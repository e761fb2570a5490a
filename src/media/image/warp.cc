#include "media/image/warp.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "media/image/pad.h"
#include "media/image/taps.h"

namespace feedline::media {
namespace {

/// Much quicker than std::floor on processors without an instruction for it.
int round_down(double x) {
  const auto truncated = static_cast<int>(x);
  return x < truncated ? truncated - 1 : truncated;
}

/// The `kTaps` pixels around a coordinate, and their weights.
template <int kTaps>
struct Neighbours {
  explicit Neighbours(double at) : first(round_down(at - ((kTaps - 1) / 2.0))) {
    for (int tap = 0; tap < kTaps; ++tap) {
      const double distance = first + tap + 0.5 - at;
      weights[tap] =
          static_cast<float>(kTaps == 4 ? cubic(distance, -0.75) : 1 - std::abs(distance));
    }
  }

  int first;
  std::array<float, kTaps> weights{};
};

template <int kTaps>
void warp_with(const Pixels& source, const Affine& map, const std::uint8_t* fill,
               const Pixels& out) {
  const std::ptrdiff_t channels = source.channels;
  const auto pixel = [&](int y, int x) {
    const bool inside = y >= 0 && y < source.height && x >= 0 && x < source.width;
    return inside ? source.row(y) + (x * channels) : fill;
  };
  for (int y = 0; y < out.height; ++y) {
    std::uint8_t* into = out.row(y);
    for (int x = 0; x < out.width; ++x) {
      const Neighbours<kTaps> across((map.xx * (x + 0.5)) + (map.xy * (y + 0.5)) + map.x0);
      const Neighbours<kTaps> down((map.yx * (x + 0.5)) + (map.yy * (y + 0.5)) + map.y0);
      for (std::ptrdiff_t channel = 0; channel < channels; ++channel) {
        if constexpr (kTaps == 1) {
          *into++ = pixel(down.first, across.first)[channel];
        } else {
          float sum = 0.5F;
          for (int i = 0; i < kTaps; ++i) {
            for (int j = 0; j < kTaps; ++j) {
              sum += down.weights[i] * across.weights[j] *
                     pixel(down.first + i, across.first + j)[channel];
            }
          }
          *into++ = static_cast<std::uint8_t>(std::clamp(sum, 0.0F, 255.0F));
        }
      }
    }
  }
}

}  // namespace

void warp(const Pixels& source, const Affine& map, image::Interpolation interpolation,
          const image::Fill& fill, const Pixels& out) {
  const std::vector<std::uint8_t> constant = fill_pixel(fill, source.channels, DType::uint8);
  switch (interpolation) {
    case image::Interpolation::nearest: return warp_with<1>(source, map, constant.data(), out);
    case image::Interpolation::bilinear: return warp_with<2>(source, map, constant.data(), out);
    case image::Interpolation::bicubic: return warp_with<4>(source, map, constant.data(), out);
  }
}

void transpose(const Pixels& source, const Pixels& out) {
  // In bands, so that the columns being read stay in the cache.
  constexpr int kBand = 64;
  const std::ptrdiff_t pixel_bytes = source.pixel_bytes();
  for (int left = 0; left < out.width; left += kBand) {
    for (int y = 0; y < out.height; ++y) {
      std::uint8_t* into = out.row(y) + (left * pixel_bytes);
      for (int x = left; x < std::min(left + kBand, out.width); ++x) {
        into = std::copy_n(source.row(x) + (y * pixel_bytes), pixel_bytes, into);
      }
    }
  }
}

}  // namespace feedline::media
