// The kernels on floats, against plain arithmetic in double, on every target that the processor
// has.

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <numbers>
#include <optional>

#include "media/array/kernels.h"
#include "media/audio/spectrum.h"
#include "media/image/border_warp.h"
#include "media/image/warp.h"
#include "support.h"

namespace feedline::testing {
namespace {

using Floats = std::vector<float>;

Floats random_floats(int count, double low, double high, Random& random) {
  Floats values(count);
  std::ranges::generate(values, [&] { return static_cast<float>(random.uniform(low, high)); });
  return values;
}

/// Also expects the same bytes from every target.
template <class T = float, class Compute>
void expect_everywhere(const std::vector<double>& expected, double tolerance, Compute compute) {
  std::optional<std::vector<T>> first;
  on_every_target([&] {
    std::vector<T> out(expected.size());
    compute(out.data());
    EXPECT_EQ(out, first.value_or(out));
    first = out;
    for (std::size_t i = 0; i < out.size(); ++i) ASSERT_NEAR(out[i], expected[i], tolerance) << i;
  });
}

TEST(ArrayKernels, RoundAndClampToLevels) {
  for_seeds(20, [](Random& random) {
    Floats values = random_floats(between(0, 70, random), -50, 300, random);
    values.insert(values.end(), {0.5F, 0.49999997F, 254.5F, 1e30F, -1e30F});
    std::vector<double> levels;
    for (const double value : values) levels.push_back(std::round(std::clamp(value, 0.0, 255.0)));
    expect_everywhere<std::uint8_t>(
        levels, 0, [&](std::uint8_t* out) { media::kernels::floats_to_levels(values, out); });
    const std::vector<std::uint8_t> bytes(levels.begin(), levels.end());
    expect_everywhere(levels, 0, [&](float* out) { media::kernels::levels_to_floats(bytes, out); });
  });
}

TEST(ArrayKernels, TakeLogarithms) {
  for_seeds(20, [](Random& random) {
    Floats values = random_floats(between(0, 70, random), -60, 60, random);
    std::vector<double> expected;
    for (float& value : values) {
      value = std::exp(value);
      expected.push_back(std::log(std::max(value * 2.0, 1e-20)) / 4);
    }
    expect_everywhere(expected, 2e-6, [&](float* out) {
      media::kernels::scaled_logarithm(values, 2, 1e-20F, 0.25F, out);
    });
  });
}

TEST(ArrayKernels, TurnBitsIntoNormalDraws) {
  for_seeds(20, [](Random& random) {
    std::vector<std::uint32_t> bits = {0, 0, UINT32_MAX, UINT32_MAX};
    for (int i = 2 * between(0, 40, random); i > 0; --i) bits.push_back(random.bits());
    std::vector<double> expected;
    for (std::size_t i = 0; i < bits.size(); i += 2) {
      const float share = (static_cast<float>(bits[i] >> 1) + 0.5F) * 0x1p-31F;
      const double radius = 3 * std::sqrt(-2 * std::log(double{share}));
      const double angle = std::bit_cast<std::int32_t>(bits[i + 1]) * std::numbers::pi * 0x1p-32;
      expected.push_back(1 + (radius * std::cos(angle) * (bits[i + 1] % 2 == 0 ? 1 : -1)));
      expected.push_back(1 + (radius * std::sin(angle)));
    }
    expect_everywhere(expected, 1e-5,
                      [&](float* out) { media::kernels::normal_from_bits(bits, 1, 3, out); });
  });
}

TEST(ArrayKernels, TransformColors) {
  for_seeds(20, [](Random& random) {
    const auto pixels = random_bytes(std::size_t{3} * between(0, 50, random), random);
    media::kernels::ColorMatrix matrix{};
    for (auto& row : matrix) std::ranges::copy(random_floats(4, -1, 1, random), row.begin());
    std::vector<double> expected;
    for (std::size_t i = 0; i < pixels.size(); i += 3) {
      for (const auto& [a, b, c, d] : matrix)
        expected.push_back((1.0 * a * pixels[i]) + (1.0 * b * pixels[i + 1]) +
                           (1.0 * c * pixels[i + 2]) + d);
    }
    const Floats floats(pixels.begin(), pixels.end());
    expect_everywhere(expected, 2e-4,
                      [&](float* out) { media::kernels::transform_colors(floats, matrix, out); });
    for (double& level : expected) level = std::clamp(level, 0.0, 255.0);
    expect_everywhere<std::uint8_t>(expected, 0.5002, [&](std::uint8_t* out) {
      media::kernels::transform_colors(pixels, matrix, out);
    });
  });
}

TEST(ArrayKernels, TransformFramesOfAnySize) {
  for_seeds(40, [](Random& random) {
    const int size = between(1, 70, random);
    const int hop = between(1, 9, random);
    const int frames = between(1, 20, random);
    const Floats window = random_floats(between(1, size, random), 0, 1, random);
    const Floats signal =
        random_floats(((frames - 1) * hop) + static_cast<int>(window.size()), -1, 1, random);
    const media::Spectrum spectrum(size, window);
    std::vector<double> expected;
    for (int bin = 0; bin < spectrum.bins(); ++bin) {
      for (int frame = 0; frame < frames; ++frame) {
        std::complex<double> sum;
        for (int i = 0; i < std::ssize(window); ++i) {
          sum += std::polar(1.0, -2 * std::numbers::pi * bin * i / size) *
                 (double{window[i]} * signal[(frame * hop) + i]);
        }
        expected.push_back(std::abs(sum));
      }
    }
    expect_everywhere(expected, 1e-5,
                      [&](float* out) { spectrum.compute(signal, hop, frames, true, out); });
  });
}

TEST(ArrayKernels, WarpLevelsAsFloatsAreWarped) {
  for_seeds(40, [](Random& random) {
    const Shape shape{between(1, 20, random), between(1, 20, random), between(1, 4, random)};
    const Tensor levels = Tensor::empty(DType::uint8, shape);
    const Tensor doubles = Tensor::empty(DType::float64, shape);
    std::ranges::copy(random_bytes(shape.elements(), random), levels.span<std::uint8_t>().begin());
    std::ranges::copy(levels.span<std::uint8_t>(), doubles.span<double>().begin());
    const Floats m = random_floats(6, -2, 2, random);
    const media::Affine map{m[0], m[1], 5 * m[2], m[3], m[4], 5 * m[5]};
    const media::Size size(between(1, 20, random), between(1, 40, random));
    const auto fill = random.chance(0.5) ? std::optional(77.0) : std::nullopt;

    const bool is_bilinear = random.chance(0.5);
    const Tensor exact = media::warp_with_border(doubles, map, size, is_bilinear, fill);
    const std::span<const double> expected = exact.span<double>();
    expect_everywhere<std::uint8_t>(
        {expected.begin(), expected.end()}, is_bilinear ? 0.55 : 0, [&](std::uint8_t* out) {
          const Tensor warped = media::warp_with_border(levels, map, size, is_bilinear, fill);
          std::ranges::copy(warped.span<std::uint8_t>(), out);
        });
  });
}

TEST(ArrayKernels, WarpLevelsInPerspectiveAndByCubics) {
  for_seeds(40, [](Random& random) {
    const Shape shape{between(1, 20, random), between(1, 20, random), between(1, 4, random)};
    const Tensor levels = Tensor::empty(DType::uint8, shape);
    std::ranges::copy(random_bytes(shape.elements(), random), levels.span<std::uint8_t>().begin());
    const Floats m = random_floats(6, -2, 2, random);
    const media::Projective map{{m[0], m[1], 5 * m[2], m[3], m[4], 5 * m[5]},
                                random.uniform(0, 0.05),
                                random.uniform(0, 0.05)};
    const media::Sampling sampling{static_cast<image::Interpolation>(between(1, 2, random)), {77}};
    const Shape shown{between(1, 20, random), between(1, 40, random), shape[2]};
    const auto warped = [&](const Tensor& source) {
      Tensor result = Tensor::empty(source.dtype(), shown);
      media::warp(media::Pixels::of(source), map, sampling, media::Pixels::of(result));
      return result;
    };

    const Tensor exact = warped(levels.to(DType::float64));
    std::vector<double> expected;
    for (const double level : exact.span<double>())
      expected.push_back(std::clamp(level, 0.0, 255.0));
    expect_everywhere<std::uint8_t>(expected, 0.6, [&](std::uint8_t* out) {
      const Tensor result = warped(levels);
      std::ranges::copy(result.span<std::uint8_t>(), out);
    });
  });
}

}  // namespace
}  // namespace feedline::testing
