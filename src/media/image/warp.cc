#include "media/image/warp.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "media/image/kernels/warp.h"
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

bool is_whole_shift(const Affine& map) {
  const auto is_whole = [](double x) { return x == std::floor(x) && std::abs(x) < 1e9; };
  return map.xx == 1 && map.xy == 0 && map.yx == 0 && map.yy == 1 && is_whole(map.x0) &&
         is_whole(map.y0);
}

}  // namespace

bool can_warp_quickly(const Pixels& source) {
  return source.dtype == DType::uint8 && source.channels <= 4 &&
         std::max(source.height, source.width) <= kernels::kLongestWarpSide;
}

void warp_quickly(const Pixels& source, const Affine& map, bool is_bilinear,
                  image::PaddingMode mode, const image::Fill& fill, const Pixels& out) {
  Pixels bordered{nullptr, source.height + 3, source.width + 3, source.channels};
  bordered.stride = bordered.row_bytes();
  const Tensor memory =
      Tensor::empty(DType::uint8, {(bordered.height * bordered.stride) + kernels::kWarpSlack});
  bordered.data = memory.span<std::uint8_t>().data();
  pad(source, 1, 1, mode, fill, bordered);

  const kernels::BorderedImage image{bordered.data, static_cast<int>(bordered.stride),
                                     source.height, source.width, source.channels};
  std::vector<std::uint8_t> row(out.row_bytes() + kernels::kWarpSlack);
  for (int y = 0; y < out.height; ++y) {
    kernels::warp_line(image,
                       {{map.xx, map.yx},
                        {map.xy * (y + 0.5), map.yy * (y + 0.5)},
                        {map.x0, map.y0},
                        is_bilinear,
                        out.width},
                       row.data());
    std::copy_n(row.begin(), out.row_bytes(), out.row(y));
  }
}

void warp(const Pixels& source, const Affine& map, image::Interpolation interpolation,
          const image::Fill& fill, const Pixels& out) {
  constexpr auto kMode = image::PaddingMode::constant;
  if (is_whole_shift(map))
    return pad(source, static_cast<int>(-map.y0), static_cast<int>(-map.x0), kMode, fill, out);
  if (can_warp_quickly(source) && interpolation != image::Interpolation::bicubic)
    return warp_quickly(source, map, interpolation == image::Interpolation::bilinear, kMode, fill,
                        out);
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
