// The JPEG decoder and its seek index. An input is a file, whose last bytes also make the choices.

#include <feedline/config.h>
#include <feedline/error.h>
#include <fuzzer/FuzzedDataProvider.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "core/bytes.h"
#include "media/image/jpeg/decompressor.h"
#include "media/image/jpeg/image.h"
#include "media/image/jpeg/region.h"
#include "media/image/jpeg/seek_index.h"

namespace feedline::media::jpeg {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kMostPixels = 1 << 15;
// Smaller images get no entry in the index.
constexpr std::size_t kIndexedBytes = 17 << 10;

void check(bool holds) {
  if (!holds) std::abort();
}

/// Empty at each call.
const fs::path& fresh_folder() {
  static const struct Folder {
    ~Folder() { fs::remove_all(path); }
    fs::path path = fs::temp_directory_path() / ("feedline-fuzz-" + std::to_string(getpid()));
  } folder;
  fs::remove_all(folder.path);
  fs::create_directory(folder.path);
  return folder.path;
}

struct Crop {
  Crop(Size size, FuzzedDataProvider& choices)
      : reduction(1 << choices.ConsumeIntegralInRange(0, 3)) {
    const auto choose = [&](int length) {
      const int reduced = divide_up(length, reduction);
      const int begin = choices.ConsumeIntegralInRange(0, reduced - 1);
      return std::pair(begin, choices.ConsumeIntegralInRange(1, reduced - begin));
    };
    std::tie(rect.top, rect.height) = choose(size.height);
    std::tie(rect.left, rect.width) = choose(size.width);
  }

  int reduction;
  Rect rect;
};

/// The pixels, or the error.
template <class Decode>
std::string outcome(const Decode& decode) try {
  const Image::Region region = decode();
  std::string pixels;
  for (int y = 0; y < region.pixels.height; ++y)
    pixels.append(reinterpret_cast<const char*>(region.pixels.row(y)), region.pixels.row_bytes());
  return pixels;
} catch (const DataError& error) {
  return error.what();
}

/// Points from other crops change nothing, and forged ones do no harm.
void fuzz_points(Bytes file, FuzzedDataProvider& choices) {
  Decompressor header(false);
  header.call([&] {
    jpeg_mem_src(&header, file.data(), file.size());
    jpeg_read_header(&header, TRUE);
  });
  const std::optional<Baseline> image = header.as_baseline();
  if (!image || std::int64_t{image->size.height} * image->size.width > kMostPixels) return;

  const int channels = choices.ConsumeBool() ? 1 : 3;
  const auto decode = [&](const Crop& crop, SeekPoints& points) {
    return outcome([&] {
      const Tensor out = Tensor::empty(DType::uint8, {crop.rect.height, crop.rect.width, channels});
      BaselineReader reader(*image, points);
      const bool done = decode_region(*image, reader, crop.rect, crop.reduction, Pixels::of(out));
      return Image::Region{done ? Pixels::of(out) : Pixels(), out};
    });
  };
  SeekPoints none;
  SeekPoints points(image->mcu_count(), choices.ConsumeIntegralInRange(1, 9));
  decode(Crop(image->size, choices), points);
  const Crop crop(image->size, choices);
  check(decode(crop, points) == decode(crop, none));

  const std::span<std::byte> forged = points.bytes();
  for (int i = 0; i < 4 && !forged.empty(); ++i) {
    const auto at = choices.ConsumeIntegralInRange<std::size_t>(0, forged.size() - 1);
    forged[at] = std::byte{choices.ConsumeIntegral<std::uint8_t>()};
  }
  decode(crop, points);
}

/// Overwrites a few bytes of each file, and cuts some short.
void damage(const fs::path& folder, FuzzedDataProvider& choices) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const auto size = static_cast<int>(entry.file_size());
    const auto bytes = choices.ConsumeIntegral<std::uint32_t>();
    std::fstream(entry.path(), std::ios::in | std::ios::out | std::ios::binary)
        .seekp(choices.ConsumeIntegralInRange(0, size))
        .write(reinterpret_cast<const char*>(&bytes), choices.ConsumeIntegralInRange(0, 4));
    if (choices.ConsumeIntegralInRange(0, 3) == 0)
      fs::resize_file(entry.path(), choices.ConsumeIntegralInRange(0, size));
  }
}

/// The whole way, for every kind of JPEG: an index on disk changes nothing, valid or damaged.
void fuzz_image(Bytes given, FuzzedDataProvider& choices) {
  static const Options settings = configure({{"max_pixels", kMostPixels}});
  std::vector<std::uint8_t> file(given.begin(), given.end());
  file.resize(file.size() + kIndexedBytes);
  const image::DecodeOptions options{
      .mode = static_cast<image::Mode>(choices.ConsumeIntegralInRange(0, 2)),
      .orient = choices.ConsumeBool(),
      .allow_truncated = choices.ConsumeBool()};
  const Size size = open_jpeg(file, options, nullptr)->header().size;
  const auto decode = [&](const Crop& crop, const SeekIndex* index) {
    return outcome(
        [&] { return open_jpeg(file, options, index)->region(crop.rect, crop.reduction); });
  };

  const fs::path& folder = fresh_folder();
  const SeekIndex index(folder, settings);
  decode(Crop(size, choices), &index);
  damage(folder, choices);
  const Crop crop(size, choices);
  check(decode(crop, &index) == decode(crop, nullptr));
}

/// Whatever happens to the index's files, a record comes back as it was put, or not at all.
void fuzz_records(Bytes file, FuzzedDataProvider& choices) {
  const fs::path& folder = fresh_folder();
  const storage::RecordCache records(folder, "fuzz", choices.ConsumeIntegral<std::uint16_t>());
  if (choices.ConsumeBool())
    std::ofstream(folder / "fl-fuzz-0.entry") << as_text(std::as_bytes(file));
  for (int step = 0; step < 40; ++step) {
    // These keys share a file, and have few paths through it.
    const std::uint64_t key = (choices.ConsumeIntegral<std::uint16_t>() & 0x3131U) << 4U;
    const std::vector<std::byte> record(1 + (key % 37), static_cast<std::byte>(key % 251 + 1));
    std::vector<std::byte> found(record.size(), std::byte{1});
    check(records.get(key, found) ? found == record : found == decltype(found)(record.size()));
    records.put(key, record);
    if (choices.ConsumeIntegralInRange(0, 7) == 7) damage(folder, choices);
  }
}

}  // namespace
}  // namespace feedline::media::jpeg

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  using namespace feedline::media::jpeg;
  FuzzedDataProvider choices(data, size);
  const auto part = choices.ConsumeIntegral<std::uint8_t>() % 16;
  (part == 0 ? fuzz_records : part < 4 ? fuzz_image : fuzz_points)({data, size}, choices);
  return 0;
} catch (const feedline::DataError&) {
  return 0;
}
