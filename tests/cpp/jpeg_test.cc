// Regions of JPEGs against libjpeg-turbo's decode of the whole picture.

#include <algorithm>
#include <cstdlib>

#include "media/image/jpeg/decompressor.h"
#include "media/image/picture.h"
#include "support.h"

namespace feedline::testing {
namespace {

using Bytes = std::vector<std::uint8_t>;
using image::Mode;
using image::Size;
using media::Rect;

struct Encoding {
  Size size;
  int channels = 3;
  Size luma_blocks = 1;
  int quality = 90;
  int restart_interval = 0;
  bool optimize = false;
  bool progressive = false;
};

Encoding random_encoding(Random& random) {
  constexpr std::array<Size, 8> kSamplings = {
      {{1, 1}, {1, 1}, {1, 2}, {1, 2}, {2, 2}, {2, 2}, {2, 1}, {1, 4}}};
  return {{between(1, 70, random), between(1, 110, random)},
          random.chance(0.2) ? 1 : 3,
          kSamplings[random.below(kSamplings.size())],
          random.chance(0.3) ? 100 : between(1, 99, random),
          random.chance(0.4) ? between(1, 12, random) : 0,
          random.chance(0.5),
          random.chance(0.1)};
}

/// Ramps with noise on them, from none to nothing else.
Bytes encode(const Encoding& encoding, Random& random) {
  jpeg_compress_struct jpeg{};
  jpeg_error_mgr errors{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_compress(&jpeg);
  unsigned char* buffer = nullptr;
  unsigned long length = 0;
  jpeg_mem_dest(&jpeg, &buffer, &length);
  jpeg.image_height = encoding.size.height;
  jpeg.image_width = encoding.size.width;
  jpeg.input_components = encoding.channels;
  jpeg.in_color_space = encoding.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, encoding.quality, TRUE);
  jpeg.comp_info[0].v_samp_factor = encoding.luma_blocks.height;
  jpeg.comp_info[0].h_samp_factor = encoding.luma_blocks.width;
  jpeg.restart_interval = encoding.restart_interval;
  jpeg.optimize_coding = encoding.optimize ? TRUE : FALSE;
  if (encoding.progressive) jpeg_simple_progression(&jpeg);

  jpeg_start_compress(&jpeg, TRUE);
  const int noise = 1 << random.below(9);
  Bytes row(std::size_t{1} * encoding.size.width * encoding.channels);
  for (std::size_t y = 0; y < jpeg.image_height; ++y) {
    for (std::size_t x = 0; x < row.size(); ++x)
      row[x] = (x * (x % 3) / 2) + (3 * y) + random.below(noise);
    JSAMPROW pointer = row.data();
    jpeg_write_scanlines(&jpeg, &pointer, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  Bytes file(buffer, buffer + length);
  std::free(buffer);
  return file;
}

Tensor decode_reference(media::Bytes file, Mode mode, int reduction = 1) {
  media::jpeg::Decompressor jpeg(false);
  jpeg.call([&] {
    jpeg_mem_src(&jpeg, file.data(), file.size());
    jpeg_read_header(&jpeg, TRUE);
    jpeg.out_color_space = mode == Mode::gray ? JCS_GRAYSCALE : JCS_RGB;
    jpeg.scale_denom = reduction;
    jpeg_start_decompress(&jpeg);
  });
  Tensor whole =
      Tensor::empty(DType::uint8, {jpeg.output_height, jpeg.output_width, jpeg.output_components});
  const media::Pixels pixels = media::Pixels::of(whole);
  for (int y = 0; y < pixels.height; ++y) {
    JSAMPROW row = pixels.row(y);
    jpeg.call([&] { jpeg_read_scanlines(&jpeg, &row, 1); });
  }
  return whole;
}

Rect random_rect(const media::Pixels& whole, Random& random) {
  if (random.chance(0.2)) return {0, 0, whole.height, whole.width};
  const int top = between(0, whole.height - 1, random);
  const int left = between(0, whole.width - 1, random);
  return {top, left, between(1, whole.height - top, random),
          between(1, whole.width - left, random)};
}

void expect_region(media::Bytes file, Mode mode, const Tensor& whole, const Rect& rect,
                   int reduction = 1) {
  const media::Picture::Region region =
      media::open_picture(file, {.mode = mode})->region(rect, reduction);
  const media::Pixels expected = media::Pixels::of(whole).cropped(rect);
  for (int y = 0; y < rect.height; ++y) {
    ASSERT_EQ(std::memcmp(region.pixels.row(y), expected.row(y), expected.row_bytes()), 0)
        << "row " << y << " of " << rect.height << "x" << rect.width << " at " << rect.top << ","
        << rect.left;
  }
}

TEST(Jpeg, RegionsEqualTheWholeOnEveryTarget) {
  for_seeds(400, [](Random& random) {
    const Bytes file = encode(random_encoding(random), random);
    const Mode mode = random.chance(0.2) ? Mode::gray : Mode::rgb;
    const Tensor whole = decode_reference(file, mode);
    on_every_target(
        [&] { expect_region(file, mode, whole, random_rect(media::Pixels::of(whole), random)); });
  });
}

TEST(Jpeg, ReducedRegionsEqualTheReducedWhole) {
  for_seeds(200, [](Random& random) {
    const Bytes file = encode(random_encoding(random), random);
    const int reduction = 2 << random.below(3);
    const Tensor whole = decode_reference(file, Mode::rgb, reduction);
    expect_region(file, Mode::rgb, whole, random_rect(media::Pixels::of(whole), random), reduction);
  });
}

TEST(Jpeg, RegionsOfRealPhotosEqualTheWhole) {
  if (test_data().empty()) GTEST_SKIP() << "FEEDLINE_TEST_DATA is absent";
  const Dataset photos = open((test_data() / "photos").string());
  Random random(0);
  for (std::int64_t index = 0; index < photos.size(); ++index) {
    SCOPED_TRACE(photos.source(index));
    const Tensor file = photos[index]["image"];
    const Tensor whole = decode_reference(file.span<std::uint8_t>(), Mode::rgb);
    expect_region(file.span<std::uint8_t>(), Mode::rgb, whole,
                  random_rect(media::Pixels::of(whole), random));
  }
}

TEST(Jpeg, TheUsualKindsTakeOurOwnDecoder) {
  Random random(0);
  for (const Size blocks : {Size(1, 1), Size(1, 2), Size(2, 2)}) {
    const Bytes file =
        encode({.size = 40, .luma_blocks = blocks, .restart_interval = blocks.width - 1}, random);
    media::jpeg::Decompressor jpeg(false);
    jpeg_mem_src(&jpeg, file.data(), file.size());
    jpeg_read_header(&jpeg, TRUE);
    const auto baseline = jpeg.as_baseline();
    const Tensor out = Tensor::empty(DType::uint8, {40, 40, 3});
    EXPECT_TRUE(baseline &&
                media::jpeg::decode_baseline(*baseline, {0, 0, 40, 40}, media::Pixels::of(out)));
  }
}

TEST(Jpeg, ACutAnywhereIsNoticedByAnyCrop) {
  Random random(0);
  const Bytes file = encode({.size = 48, .quality = 50}, random);
  for (std::size_t length = 0; length < file.size(); ++length) {
    const Bytes cut(file.data(), file.data() + length);
    EXPECT_THROW(media::open_picture(cut, {})->region({0, 0, 1, 1}, 1), DataError) << length;
  }
}

TEST(Jpeg, MissingDataBeforeTheEndMarkerIsAnError) {
  for_seeds(20, [](Random& random) {
    Bytes file = encode({.size = 64, .restart_interval = between(0, 1, random) * 5}, random);
    file.erase(file.end() - 150, file.end() - 2);
    EXPECT_THROW(media::open_picture(file, {})->region({0, 0, 64, 64}, 1), DataError);
  });
}

TEST(Jpeg, FlippedBitsGiveAnErrorOrAPictureButNeverACrash) {
  int errors = 0;
  for_seeds(1500, [&](Random& random) {
    Encoding encoding = random_encoding(random);
    encoding.size = {between(8, 40, random), between(8, 40, random)};
    Bytes file = encode(encoding, random);
    file[random.below(std::ssize(file))] ^= 1 << random.below(8);
    try {
      const auto picture = media::open_picture(file, {});
      const Size size = picture->header().size;
      EXPECT_EQ(picture->region({0, 0, size.height, size.width}, 1).pixels.width, size.width);
    } catch (const DataError&) {
      ++errors;
    }
  });
  EXPECT_GT(errors, 200);
}

}  // namespace
}  // namespace feedline::testing
