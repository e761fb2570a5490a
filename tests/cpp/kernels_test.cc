// Each kernel against a plain scalar reference, on every target that the processor has.

#include <algorithm>
#include <array>
#include <cmath>

#include "core/half.h"
#include "media/array/noise.h"
#include "media/image/kernels/color.h"
#include "media/image/kernels/unfilter.h"
#include "media/image/kernels/unstuff.h"
#include "media/image/kernels/ycc.h"
#include "media/image/resample.h"
#include "support.h"

namespace feedline::testing {
namespace {

using Bytes = std::vector<std::uint8_t>;
using media::Taps;
using media::kernels::ColorChange;

/// Filters the first axis of an array whose other axes hold `inner` elements.
Bytes filter_reference(const Bytes& source, std::size_t inner, const Taps& taps) {
  const std::vector<std::int16_t> weights = taps.fixed_weights();
  std::vector<std::int16_t> fine = taps.fine_weights();
  fine.resize(weights.size());
  const std::size_t per_output = weights.size() / taps.outputs();
  Bytes out;
  for (int i = 0; i < taps.outputs(); ++i) {
    for (std::size_t x = 0; x < inner; ++x) {
      int sum = 1 << 21;
      for (int tap = 0; tap < taps.count; ++tap) {
        const std::size_t at = (i * per_output) + tap;
        sum += ((weights[at] * 256) + fine[at]) * source[((taps.first[i] + tap) * inner) + x];
      }
      out.push_back(std::clamp(sum >> 22, 0, 255));
    }
  }
  return out;
}

Bytes resample_reference(const Bytes& source, int channels, const Taps& rows, const Taps& columns) {
  const auto along_rows = [&](const Bytes& image) {
    const std::ptrdiff_t row_bytes = std::ptrdiff_t{columns.source_length} * channels;
    Bytes out;
    for (auto row = image.begin(); row != image.end(); row += row_bytes) {
      std::ranges::copy(filter_reference(Bytes(row, row + row_bytes), channels, columns),
                        std::back_inserter(out));
    }
    return out;
  };
  const auto down_rows = [&](const Bytes& image) {
    return filter_reference(image, image.size() / rows.source_length, rows);
  };
  return media::filters_columns_first(rows, columns) ? down_rows(along_rows(source))
                                                     : along_rows(down_rows(source));
}

Taps random_taps(const media::Filter& filter, Random& random) {
  media::Axis axis{between(0, 5, random), between(1, 90, random), between(1, 70, random)};
  axis.offset = between(0, axis.scaled - 1, random) / 4;
  axis.count = axis.scaled - axis.offset;
  axis.flipped = random.chance(0.5);
  return media::resize_taps(axis, filter);
}

struct Case {
  explicit Case(Random& random)
      : filter{static_cast<image::Interpolation>(random.below(3)), random.chance(0.8)},
        rows(random_taps(filter, random)),
        columns(random_taps(filter, random)),
        channels(between(1, 4, random)),
        source(random_bytes(std::size_t{1} * rows.source_length * columns.source_length * channels,
                            random)),
        expected(resample_reference(source, channels, rows, columns)) {}

  template <class T>
  std::vector<T> run(media::Destination out) {
    std::vector<T> result(expected.size());
    out.data = reinterpret_cast<std::byte*>(result.data());
    media::resample({source.data(), rows.source_length, columns.source_length, channels,
                     DType::uint8, std::ptrdiff_t{columns.source_length} * channels},
                    rows, columns, out);
    return result;
  }

  media::Filter filter;
  Taps rows;
  Taps columns;
  int channels;
  Bytes source;
  Bytes expected;
};

TEST(Kernels, Resample) {
  for_seeds(150, [](Random& random) {
    Case test(random);
    on_every_target(
        [&] { EXPECT_TRUE(test.run<std::uint8_t>({nullptr, DType::uint8}) == test.expected); });
  });
}

template <class T>
void check_normalized(Case& test, DType dtype, bool planar) {
  const std::vector<float> scale = {0.017F, 0.5F, -1e-7F, 200.0F};
  const std::vector<float> offset = {-2.1F, 0.0F, 1e-5F, 3.0F};
  const std::ptrdiff_t pixels = std::ssize(test.expected) / test.channels;
  std::vector<T> expected(test.expected.size());
  for (std::ptrdiff_t i = 0; i < std::ssize(expected); ++i) {
    const std::ptrdiff_t channel = i % test.channels;
    expected[planar ? (channel * pixels) + (i / test.channels) : i] =
        T((static_cast<float>(test.expected[i]) * scale[channel]) + offset[channel]);
  }
  on_every_target([&] {
    const std::vector<T> result = test.run<T>({nullptr, dtype, planar ? pixels : 0, scale, offset});
    EXPECT_EQ(std::memcmp(result.data(), expected.data(), sizeof(T) * result.size()), 0);
  });
}

TEST(Kernels, NormalizeAndLayOut) {
  for_seeds(30, [](Random& random) {
    Case test(random);
    check_normalized<float>(test, DType::float32, random.chance(0.5));
    check_normalized<Float16>(test, DType::float16, random.chance(0.5));
    check_normalized<BFloat16>(test, DType::bfloat16, random.chance(0.5));
  });
}

TEST(Kernels, KeepAFlatImageFlatAtAnyReduction) {
  const Taps taps = media::resize_taps({0, 50'000, 3, 0, 3}, {});
  EXPECT_THAT(filter_reference(Bytes(50'000, 41), 1, taps), ::testing::Each(41));
}

float gray_reference(const std::uint8_t* rgb) {
  const auto level = [&](int channel) { return static_cast<float>(rgb[channel]); };
  return std::floor((level(0) * 0.2989F) + (level(1) * 0.587F) + (level(2) * 0.114F));
}

TEST(Kernels, SaturationAndGray) {
  for_seeds(20, [](Random& random) {
    const Bytes source = random_bytes(3 * random.below(random.chance(0.5) ? 40 : 20'000), random);
    const auto factor = static_cast<float>(random.uniform(0, 2));
    Bytes expected;
    std::int64_t gray_sum = 0;
    for (std::size_t i = 0; i < source.size(); ++i) {
      const float gray = gray_reference(&source[i / 3 * 3]);
      expected.push_back(static_cast<std::uint8_t>(std::clamp(
          (static_cast<float>(source[i]) * factor) + (gray * (1 - factor)), 0.0F, 255.0F)));
      gray_sum += i % 3 == 0 ? static_cast<int>(gray) : 0;
    }
    on_every_target([&] {
      Bytes result = source;
      change_colors(result, std::array{ColorChange{ColorChange::Kind::saturation, factor}});
      EXPECT_TRUE(result == expected);
      EXPECT_EQ(media::kernels::sum_gray(source), gray_sum);
    });
  });
}

/// Through the six sectors of the HSV hexagon.
std::array<double, 3> hue_reference(const std::uint8_t* rgb, double turn) {
  const double high = std::max({rgb[0], rgb[1], rgb[2]});
  const double low = std::min({rgb[0], rgb[1], rgb[2]});
  const int top = high == rgb[0] ? 0 : high == rgb[1] ? 1 : 2;
  const double old_hue =
      (2 * top) + ((rgb[(top + 1) % 3] - rgb[(top + 2) % 3]) / std::max(high - low, 1.0));
  const double hue = std::fmod(old_hue + (6 * turn) + 12, 6);
  const double rising = low + ((high - low) * std::fmod(hue, 1));
  const double falling = high + low - rising;
  const std::array<std::array<double, 3>, 6> sectors = {{{high, rising, low},
                                                         {falling, high, low},
                                                         {low, high, rising},
                                                         {low, falling, high},
                                                         {rising, low, high},
                                                         {high, low, falling}}};
  return sectors[static_cast<int>(hue)];
}

TEST(Kernels, Hue) {
  for_seeds(20, [](Random& random) {
    const Bytes source = random_bytes(3 * random.below(500), random);
    const auto turn = static_cast<float>(random.uniform(-0.5, 0.5));
    on_every_target([&] {
      Bytes result = source;
      change_colors(result, std::array{ColorChange{ColorChange::Kind::hue, turn}});
      for (std::size_t i = 0; i < source.size(); ++i) {
        ASSERT_NEAR(result[i] + 0.5, hue_reference(&source[i / 3 * 3], turn)[i % 3] * 255.999 / 255,
                    0.501);
      }
    });
  });
}

TEST(Kernels, ChangesInOnePassEqualThoseMadeApart) {
  for_seeds(40, [](Random& random) {
    const Bytes source = random_bytes(3 * random.below(300), random);
    std::vector<ColorChange> changes(between(1, 4, random));
    Bytes apart = source;
    for (ColorChange& change : changes) {
      change = {static_cast<ColorChange::Kind>(random.below(3)),
                static_cast<float>(random.uniform(0, 2)),
                static_cast<float>(random.uniform(-99, 99))};
      if (change.kind == ColorChange::Kind::levels) {
        media::kernels::stretch_levels(apart, change.amount, change.offset);
      } else {
        change_colors(apart, std::span(&change, 1));
      }
    }
    on_every_target([&] {
      Bytes together = source;
      change_colors(together, changes);
      EXPECT_TRUE(together == apart);
    });
  });
}

TEST(Kernels, NormalsAreThoseOfRandom) {
  for_seeds(10, [](Random& random) {
    const std::int64_t count = random.below(2000);
    on_every_target([&] {
      Random many = random;
      Random single = random;
      std::vector<float> normals(count);
      media::draw_normals(many, normals);
      for (const float normal : normals) ASSERT_NEAR(normal, single.normal(), 1e-4);
      EXPECT_EQ(many.bits(), single.bits());
    });
  });
}

TEST(Kernels, BlendLevels) {
  for_seeds(20, [](Random& random) {
    const Bytes source = random_bytes(random.below(200), random);
    const Bytes bases = random_bytes(source.size(), random);
    const auto factor = static_cast<float>(random.uniform(0, 2));
    Bytes expected;
    for (std::size_t i = 0; i < source.size(); ++i) {
      const float sum =
          (static_cast<float>(source[i]) * factor) + (static_cast<float>(bases[i]) * (1 - factor));
      expected.push_back(static_cast<std::uint8_t>(std::clamp(sum, 0.0F, 255.0F)));
    }
    on_every_target([&] {
      Bytes result = source;
      media::kernels::blend_levels(result, factor, bases.data(), 1 - factor);
      EXPECT_TRUE(result == expected);
    });
  });
}

TEST(Kernels, ConvertEveryChromaAsJfifSays) {
  std::vector<std::int16_t> luma;
  std::vector<std::int16_t> blue;
  std::vector<std::int16_t> red;
  Bytes expected;
  const auto fixed = [](double factor) { return static_cast<int>(std::lround(factor * 65536)); };
  for (int i = 0; i < 65536; ++i) {
    const int y = luma.emplace_back((i * 37 % 256) - 128) + 128;
    const int cb = blue.emplace_back((i / 256) - 128);
    const int cr = red.emplace_back((i % 256) - 128);
    for (const int swing :
         {fixed(1.402) * cr, (-fixed(0.34414) * cb) - (fixed(0.71414) * cr), fixed(1.772) * cb}) {
      expected.push_back(std::clamp(y + ((swing + 32768) >> 16), 0, 255));
    }
  }
  on_every_target([&] {
    Bytes result(expected.size());
    media::kernels::ycc_to_rgb(luma.data(), blue.data(), red.data(), std::ssize(luma),
                               result.data());
    EXPECT_TRUE(result == expected);
  });
}

TEST(Kernels, UnstuffingStopsAtTheFirstMarker) {
  for_seeds(200, [](Random& random) {
    Bytes plain = random_bytes(random.below(300), random);
    Bytes stuffed;
    for (std::uint8_t& byte : plain) {
      if (random.chance(0.03)) byte = 0xFF;
      stuffed.push_back(byte);
      if (byte == 0xFF) stuffed.push_back(0);
    }
    const auto length = std::ssize(stuffed);
    stuffed.resize(length + random.below(3) * random.below(40), 0xFF);
    on_every_target([&] {
      Bytes room(stuffed.size());
      const std::uint8_t* next = stuffed.data();
      std::uint8_t* out = room.data();
      media::kernels::unstuff(next, stuffed.data() + stuffed.size(), out);
      EXPECT_EQ(next - stuffed.data(), length);
      EXPECT_EQ(Bytes(room.data(), out), plain);
    });
  });
}

/// As the PNG standard words it.
int predicted(int filter, int left, int above, int corner) {
  const auto is_nearer = [estimate = left + above - corner](int a, int b) {
    return std::abs(estimate - a) < std::abs(estimate - b);
  };
  return std::array{0, left, above, (left + above) / 2,
                    std::min({left, above, corner}, is_nearer)}[filter];
}

TEST(Kernels, UnfilterRows) {
  for_seeds(300, [](Random& random) {
    const int size = between(1, 8, random);
    const int bytes = size * between(1, 200, random);
    const int filter = between(0, media::kernels::kLastFilter, random);
    const int range = 2 << random.below(8);
    Bytes filtered = random_bytes(bytes + media::kernels::kUnfilterSlack, random);
    Bytes above(filtered.size());
    Bytes expected(filtered.size());
    for (int i = 0; i < bytes; ++i) {
      above[i] = random.below(range);
      expected[i] = random.below(range);
      filtered[i] = expected[i] - predicted(filter, i < size ? 0 : expected[i - size], above[i],
                                            i < size ? 0 : above[i - size]);
    }
    on_every_target([&] {
      Bytes out(filtered.size());
      media::kernels::unfilter({filter, filtered.data(), above.data(), out.data(), bytes, size});
      EXPECT_TRUE(std::equal(out.begin(), out.begin() + bytes, expected.begin()));
    });
  });
}

}  // namespace
}  // namespace feedline::testing
