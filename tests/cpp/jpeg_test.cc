// Regions of JPEGs against libjpeg-turbo's decode of the whole image.

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "core/bytes.h"
#include "media/image/image.h"
#include "media/image/jpeg/decompressor.h"
#include "media/image/jpeg/progressive.h"
#include "media/image/jpeg/region.h"
#include "media/image/jpeg/seek_index.h"
#include "storage/local/file.h"
#include "support.h"

namespace feedline::testing {
namespace {

using Bytes = std::vector<std::uint8_t>;
using image::Mode;
using image::Size;
using media::Rect;
using media::jpeg::SeekIndex;
using media::jpeg::SeekPoints;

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
  return {{between(1, 70, random), between(1, random.chance(0.2) ? 600 : 110, random)},
          random.chance(0.2) ? 1 : 3,
          kSamplings[random.below(kSamplings.size())],
          random.chance(0.3) ? 100 : between(1, 99, random),
          random.chance(0.4) ? between(1, 12, random) : 0,
          random.chance(0.5),
          random.chance(0.3)};
}

/// Bands of any width, which reach full precision in any number of steps.
std::vector<jpeg_scan_info> random_progression(int channels, Random& random) {
  std::vector<jpeg_scan_info> scans;
  const auto add = [&](jpeg_scan_info scan) {
    scan.Al = between(0, 3, random);
    for (; scan.Al >= 0; scan.Ah = scan.Al--) scans.push_back(scan);
  };
  const bool interleaves = random.chance(0.5);
  if (interleaves) add({channels, {0, 1, 2}, 0, 0, 0, 0});
  for (int channel = 0; channel < channels; ++channel) {
    if (!interleaves) add({1, {channel}, 0, 0, 0, 0});
    for (int first = 1; first < 64; first = scans.back().Se + 1)
      add({1, {channel}, first, random.chance(0.5) ? 63 : between(first, 63, random), 0, 0});
  }
  return scans;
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
  std::vector<jpeg_scan_info> scans;
  if (encoding.progressive) jpeg_simple_progression(&jpeg);
  if (encoding.progressive && random.chance(0.5)) {
    scans = random_progression(encoding.channels, random);
    jpeg.scan_info = scans.data();
    jpeg.num_scans = static_cast<int>(scans.size());
  }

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

void expect_pixels(const media::Pixels& pixels, const Tensor& whole, const Rect& rect) {
  const media::Pixels expected = media::Pixels::of(whole).cropped(rect);
  for (int y = 0; y < rect.height; ++y) {
    ASSERT_EQ(std::memcmp(pixels.row(y), expected.row(y), expected.row_bytes()), 0)
        << "row " << y << " of " << rect.height << "x" << rect.width << " at " << rect.top << ","
        << rect.left;
  }
}

void expect_region(media::Bytes file, Mode mode, const Tensor& whole, const Rect& rect,
                   int reduction = 1, const SeekIndex* index = nullptr) {
  expect_pixels(media::open_image(file, {.mode = mode}, index)->region(rect, reduction).pixels,
                whole, rect);
}

/// A file for our own decoder, with seek points of the test's choosing.
class OwnDecoder {
 public:
  explicit OwnDecoder(media::Bytes file) {
    jpeg_.call([&] {
      jpeg_mem_src(&jpeg_, file.data(), file.size());
      jpeg_read_header(&jpeg_, TRUE);
    });
    image = jpeg_.as_baseline();
    frame = jpeg_.as_frame();
  }

  /// None if the file is left to libjpeg-turbo.
  std::optional<Tensor> decode(const Rect& rect, int reduction, SeekPoints& points) const {
    Tensor out = Tensor::empty(DType::uint8, {rect.height, rect.width, 3});
    if (!image) return std::nullopt;
    media::jpeg::BaselineReader reader(*image, points);
    if (!decode_region(*image, reader, rect, reduction, media::Pixels::of(out)))
      return std::nullopt;
    return out;
  }

  /// The pixels, or the error.
  std::string outcome(const Rect& rect, SeekPoints& points) const try {
    const std::optional<Tensor> out = decode(rect, 1, points);
    return out ? std::string(as_text(out->bytes())) : "irregular";
  } catch (const DataError& error) {
    return error.what();
  }

  SeekPoints points(int spacing) const { return {image ? image->mcu_count() : 1, spacing}; }

  std::optional<media::jpeg::Baseline> image;
  std::optional<media::jpeg::Frame> frame;

 private:
  media::jpeg::Decompressor jpeg_{false};
};

/// It is reached last.
Rect corner(const media::Pixels& whole) { return {whole.height - 1, whole.width - 1, 1, 1}; }

TEST(Jpeg, RegionsEqualTheWholeOnEveryTarget) {
  for_seeds(400, [](Random& random) {
    const Bytes file = encode(random_encoding(random), random);
    const Mode mode = random.chance(0.2) ? Mode::gray : Mode::rgb;
    const Tensor whole = decode_reference(file, mode);
    on_every_target(
        [&] { expect_region(file, mode, whole, random_rect(media::Pixels::of(whole), random)); });
  });
}

TEST(Jpeg, ReducedRegionsEqualTheReducedWholeOnEveryTarget) {
  for_seeds(400, [](Random& random) {
    const Bytes file = encode(random_encoding(random), random);
    const Mode mode = random.chance(0.2) ? Mode::gray : Mode::rgb;
    const int reduction = 2 << random.below(3);
    const Tensor whole = decode_reference(file, mode, reduction);
    on_every_target([&] {
      expect_region(file, mode, whole, random_rect(media::Pixels::of(whole), random), reduction);
    });
  });
}

TEST(Jpeg, RegionsAreTheSameWithPointsAbsentPartialAndComplete) {
  int with_points = 0;
  for_seeds(550, [&](Random& random) {
    const Bytes file = encode(random_encoding(random), random);
    const OwnDecoder decoder(file);
    const int reduction = random.chance(0.5) ? 1 : 2 << random.below(3);
    const Tensor whole = decode_reference(file, Mode::rgb, reduction);
    const media::Pixels all = media::Pixels::of(whole);
    SeekPoints points = decoder.points(between(1, 9, random));
    for (int turn = 0; turn < 6 && decoder.image; ++turn) {
      const Rect rect = turn == 3 ? Rect{0, 0, all.height, all.width} : random_rect(all, random);
      const Tensor region = decoder.decode(rect, reduction, points).value_or(Tensor());
      expect_pixels(media::Pixels::of(region), whole, rect);
    }
    with_points += points.has_grown() ? 1 : 0;
  });
  EXPECT_GT(with_points, 200);
}

TEST(Jpeg, EveryRealFileEqualsTheWholeAsItsIndexGrows) {
  if (test_data().empty()) GTEST_SKIP() << "FEEDLINE_TEST_DATA is absent";
  const TemporaryFolder cache;
  const SeekIndex index(cache.path(), configure());
  Random random(0);
  int compared = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(test_data())) {
    if (!entry.is_regular_file() || std::ifstream(entry.path()).get() != 0xFF) continue;
    SCOPED_TRACE(entry.path());
    const std::string contents = storage::LocalFile(entry.path()).contents();
    const Bytes file(contents.begin(), contents.end());
    for (const int reduction : {1, 2 << random.below(3)}) {
      Tensor whole;
      try {
        whole = decode_reference(file, Mode::rgb, reduction);
      } catch (const DataError&) {
        break;  // It is no JPEG, or is cut short, or has inks that the library cannot convert.
      }
      const media::Pixels all = media::Pixels::of(whole);
      for (const Rect& rect : {random_rect(all, random), random_rect(all, random), corner(all),
                               random_rect(all, random)})
        expect_region(file, Mode::rgb, whole, rect, reduction, &index);
      compared += reduction == 1 ? 1 : 0;
    }
  }
  EXPECT_GT(compared, 250);
  RecordProperty("compared", compared);
}

TEST(Jpeg, TheUsualKindsTakeOurOwnDecoder) {
  Random random(0);
  for (const Size blocks : {Size(1, 1), Size(1, 2), Size(2, 2)}) {
    const Bytes file =
        encode({.size = 40, .luma_blocks = blocks, .restart_interval = blocks.width - 1}, random);
    SeekPoints none;
    for (const int reduction : {1, 2, 4, 8})
      EXPECT_TRUE(OwnDecoder(file).decode({0, 0, 5, 5}, reduction, none));
  }
}

bool takes_progressive(const Bytes& file, const Rect& rect) {
  const OwnDecoder header(file);
  if (!header.frame) return false;
  media::jpeg::ProgressiveReader reader(*header.frame, file);
  const Tensor out = Tensor::empty(DType::uint8, {rect.height, rect.width, 3});
  return decode_region(*header.frame, reader, rect, 1, media::Pixels::of(out));
}

TEST(Jpeg, EveryValidProgressionTakesOurOwnDecoder) {
  for_seeds(200, [](Random& random) {
    Encoding encoding = random_encoding(random);
    encoding.progressive = true;
    const Bytes file = encode(encoding, random);
    EXPECT_EQ(takes_progressive(file, Rect::of(encoding.size)), OwnDecoder(file).frame.has_value());
  });
}

TEST(Jpeg, AProgressionThatStopsEarlyIsLeftToTheLibrary) {
  Random random(0);
  Bytes file = encode({.size = 48, .progressive = true}, random);
  const std::array<std::uint8_t, 2> scan = {0xFF, 0xDA};
  file.erase(std::ranges::find_end(file, scan).begin(), file.end() - 2);
  EXPECT_FALSE(takes_progressive(file, {0, 0, 8, 8}));
  expect_region(file, Mode::rgb, decode_reference(file, Mode::rgb), {0, 0, 48, 48});
}

TEST(Jpeg, WhatTheLibraryFindsDamagedIsAnError) {
  int errors = 0;
  for_seeds(1500, [&](Random& random) {
    const Bytes clean = encode({.size = 32, .progressive = random.chance(0.5)}, random);
    Bytes file = clean;
    file[file.size() - between(3, 200, random)] ^= 1 << random.below(8);
    try {
      decode_reference(file, Mode::rgb);
    } catch (const DataError&) {
      ++errors;
      EXPECT_THROW(media::open_image(file, {})->region({0, 0, 32, 32}, 1), DataError);
    }
  });
  EXPECT_GT(errors, 50);
}

TEST(Jpeg, PointsSpareTheWalk) {
  Random random(0);
  Bytes file = encode({.size = 64, .quality = 100}, random);
  const OwnDecoder decoder(file);
  SeekPoints none;
  SeekPoints points = decoder.points(4);
  const std::string clean = decoder.outcome({56, 56, 8, 8}, points);
  // Only a decoder that jumps over these bytes gets the same. They keep their length unstuffed.
  std::replace_if(
      &file[file.size() / 2], &file[(file.size() / 2) + 200],
      [](int byte) { return byte != 0 && byte != 0xFF; }, 0xFE);
  EXPECT_EQ(decoder.outcome({56, 56, 8, 8}, points), clean);
  EXPECT_NE(decoder.outcome({56, 56, 8, 8}, none), clean);
}

TEST(Jpeg, DamageGivesTheSamePixelsOrErrorWithAnyPoints) {
  int errors = 0;
  for_seeds(600, [&](Random& random) {
    Bytes file = encode({.size = 64, .restart_interval = between(0, 1, random) * 11}, random);
    const OwnDecoder decoder(file);
    for (int i = 0; i < 3; ++i) file[file.size() - between(3, 300, random)] ^= 1 << random.below(8);
    SeekPoints none;
    SeekPoints points = decoder.points(between(1, 9, random));
    for (int turn = 0; turn < 3; ++turn) {
      const Rect rect = random_rect({.height = 64, .width = 64}, random);
      const std::string expected = decoder.outcome(rect, none);
      EXPECT_EQ(decoder.outcome(rect, points), expected);
      errors += expected.starts_with("the compressed data is damaged") ? 1 : 0;
    }
  });
  EXPECT_GT(errors, 50);
}

TEST(Jpeg, ForgedPointsNeverLeadOutsideTheData) {
  int misled = 0;
  for_seeds(300, [&](Random& random) {
    const Bytes file = encode({.size = 64, .restart_interval = between(0, 1, random) * 11}, random);
    const OwnDecoder decoder(file);
    SeekPoints points = decoder.points(1);
    decoder.outcome({0, 0, 64, 64}, points);
    const Rect rect = random_rect({.height = 64, .width = 64}, random);
    const std::string expected = decoder.outcome(rect, points);
    for (std::byte& byte : points.bytes()) {
      if (random.chance(0.2)) byte = static_cast<std::byte>(random.bits());
    }
    misled += decoder.outcome(rect, points) != expected ? 1 : 0;
  });
  EXPECT_GT(misled, 50);
}

TEST(Jpeg, TheIndexKnowsAnImageByAllItsBytes) {
  const TemporaryFolder cache;
  const SeekIndex index(cache.path(), configure());
  const auto known_points = [&](const Bytes& file) {
    const OwnDecoder decoder(file);
    SeekIndex::Entry entry = decoder.image ? index.find(file, *decoder.image) : SeekIndex::Entry();
    return std::ranges::count_if(entry.points.bytes(),
                                 [](std::byte b) { return b != std::byte{}; });
  };
  Random random(0);
  const Bytes file = encode({.size = 400, .quality = 100}, random);
  media::open_image(file, {}, &index)->region({0, 0, 400, 400}, 1);
  EXPECT_EQ(known_points(file), 0) << "whole images have no use for it";
  media::open_image(file, {}, &index)->region({100, 0, 1, 1}, 1);
  const auto early = known_points(file);
  EXPECT_GT(early, 0);
  media::open_image(file, {}, &index)->region({399, 0, 1, 1}, 1);
  EXPECT_GT(known_points(file), 2 * early);

  for (int i = 0; i < 50; ++i) {
    Bytes changed = file;
    changed[between(1000, static_cast<int>(file.size()) - 3, random)] ^= 1;
    EXPECT_EQ(known_points(changed), 0);
  }
}

TEST(Jpeg, StrayBytesAfterTheEndAreNoDamage) {
  Random random(0);
  const Bytes file = encode({.size = 48}, random);
  const Tensor whole = decode_reference(file, Mode::rgb);
  for (const Bytes& stray :
       {Bytes{0}, Bytes(99, 0xD9), Bytes(99, 0xFF), random_bytes(5000, random)}) {
    Bytes longer = file;
    longer.insert(longer.end(), stray.begin(), stray.end());
    expect_region(longer, Mode::rgb, whole, {3, 5, 40, 40});
  }
}

TEST(Jpeg, ACutAnywhereIsNoticedByAnyCrop) {
  Random random(0);
  const Bytes file = encode({.size = 48, .quality = 50}, random);
  for (std::size_t length = 0; length < file.size(); ++length) {
    const Bytes cut(file.data(), file.data() + length);
    EXPECT_THROW(media::open_image(cut, {})->region({0, 0, 1, 1}, 1), DataError) << length;
  }
}

TEST(Jpeg, MissingDataBeforeTheEndMarkerIsAnError) {
  for_seeds(20, [](Random& random) {
    Bytes file = encode({.size = 64, .restart_interval = between(0, 1, random) * 5}, random);
    file.erase(file.end() - 150, file.end() - 2);
    EXPECT_THROW(media::open_image(file, {})->region({0, 0, 64, 64}, 1), DataError);
  });
}

TEST(Jpeg, FlippedBitsGiveAnErrorOrAnImageButNeverACrash) {
  int errors = 0;
  for_seeds(1500, [&](Random& random) {
    Encoding encoding = random_encoding(random);
    encoding.size = {between(8, 40, random), between(8, 40, random)};
    Bytes file = encode(encoding, random);
    file[random.below(std::ssize(file))] ^= 1 << random.below(8);
    try {
      const auto image = media::open_image(file, {});
      const Size size = image->header().size;
      EXPECT_EQ(image->region({0, 0, size.height, size.width}, 1).pixels.width, size.width);
    } catch (const DataError&) {
      ++errors;
    }
  });
  EXPECT_GT(errors, 200);
}

}  // namespace
}  // namespace feedline::testing
