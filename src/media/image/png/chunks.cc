#include "media/image/png/chunks.h"

#include <algorithm>
#include <bit>

#include "core/bytes.h"
#include "core/error.h"
#include "core/settings.h"
#include "media/image/codecs/codecs.h"
#include "media/image/codecs/cursor.h"
#include "storage/compression/inflate.h"

namespace feedline::media::png {
namespace {

constexpr std::size_t kSignatureBytes = 8;
constexpr std::size_t kTypeBytes = 4;
constexpr std::size_t kChecksumBytes = 4;

}  // namespace

struct Chunks::Chunk {
  /// Takes the next chunk, or what there is of it.
  explicit Chunk(Cursor& cursor) : length(cursor.number(4)), whole(cursor.rest()) {
    whole = whole.first(std::min(whole.size(), kTypeBytes + length + kChecksumBytes));
    cursor.seek(cursor.position() + whole.size());
  }

  std::string_view type() const { return as_text(std::as_bytes(whole.first(kTypeBytes))); }
  Bytes data() const {
    return whole.subspan(kTypeBytes, std::min(length, whole.size() - kTypeBytes));
  }
  bool is_whole() const { return whole.size() == kTypeBytes + length + kChecksumBytes; }
  /// Without such a chunk, the pixels cannot be understood.
  bool is_critical() const { return (whole[0] & 0x20) == 0; }

  void verify(std::string_view what) const {
    if (!is_whole()) fail<DataError>("the file is cut short");
#ifdef FEEDLINE_FUZZING
    return;  // No mutation would get past it.
#endif
    const std::uint32_t sum =
        storage::crc32(as_text(std::as_bytes(whole.first(kTypeBytes + length))));
    if (Cursor(whole.last(kChecksumBytes), std::endian::big).number(4) != sum)
      fail<DataError>("its {} fails its checksum", what);
  }

  std::size_t length;
  /// From its type on.
  Bytes whole;
};

Chunks::Chunks(Bytes file) {
  Cursor cursor(file, std::endian::big);
  cursor.seek(kSignatureBytes);
  cursor.need(2 * kTypeBytes);
  read_header(Chunk(cursor));
  bool has_passed_pixels = false;
  while (cursor.rest().size() >= 2 * kTypeBytes) {
    const Chunk chunk(cursor);
    const bool has_pixels = chunk.type() == "IDAT";
    has_passed_pixels |= !has_pixels && !pixel_chunks_.empty();
    if (chunk.type() == "IEND") break;
    if (has_pixels && !has_passed_pixels) {
      if (chunk.is_whole()) chunk.verify("pixel data");
      pixel_chunks_.push_back(chunk.data());
    } else if (chunk.type() == "PLTE") {
      if (color == Raster::Color::palette && !has_palette_) read_palette(chunk);
    } else if (chunk.type() == "eXIf") {
      orientation = exif_orientation(chunk.data());
    } else if (chunk.type() == "sBIT" && !chunk.data().empty()) {
      significant_bits = chunk.data()[0];
    } else if (chunk.is_critical() && pixel_chunks_.empty()) {
      fail<DataError>("it has an unknown critical chunk");
    }
  }
  is_cut = !has_passed_pixels;
  if (pixel_chunks_.empty()) fail<DataError>("the file is cut short before its pixels");
  if (color == Raster::Color::palette && !has_palette_) fail<DataError>("its palette is missing");
}

void Chunks::read_header(const Chunk& chunk) {
  if (chunk.type() != "IHDR" || chunk.length != 13) fail<DataError>("it has no valid header");
  chunk.verify("header");
  Cursor fields(chunk.data(), std::endian::big);
  const std::int64_t width = fields.number(4);
  const std::int64_t height = fields.number(4);
  check_image_size(height, width);
  size = {static_cast<int>(height), static_cast<int>(width)};

  const std::uint32_t depth = fields.number(1);
  // Its bits mean: palette, colour, alpha.
  const std::uint32_t type = fields.number(1);
  const bool is_known = type == 0 || type == 3 || (depth >= 8 && type % 2 == 0 && type <= 6);
  if (!is_known || !std::has_single_bit(depth) || depth > (type == 3 ? 8 : 16))
    fail<DataError>("there is no colour type {} with {} bits", type, depth);
  bits = static_cast<int>(depth);
  color = type == 3         ? Raster::Color::palette
          : (type & 2) != 0 ? Raster::Color::rgb
                            : Raster::Color::gray;
  channels = (color == Raster::Color::rgb ? 3 : 1) + (type >= 4 ? 1 : 0);

  const std::uint32_t methods = fields.number(3);
  if (methods > 1) fail<DataError>("it is compressed, filtered or interlaced in an unknown way");
  is_interlaced = methods == 1;
}

void Chunks::read_palette(const Chunk& chunk) {
  if (chunk.length == 0 || chunk.length % 3 != 0) fail<DataError>("its palette is incomplete");
  chunk.verify("palette");
  for (std::size_t i = 0; i < std::min(chunk.length / 3, palette.size()); ++i)
    std::copy_n(&chunk.data()[3 * i], 3, palette[i].begin());
  has_palette_ = true;
}

Tensor Chunks::pixel_data() const {
  std::int64_t total = 0;
  for (const Bytes piece : pixel_chunks_) total += std::ssize(piece);
  Tensor joined = Tensor::empty(DType::uint8, {total});
  auto out = joined.span<std::uint8_t>().begin();
  for (const Bytes piece : pixel_chunks_) out = std::ranges::copy(piece, out).out;
  return joined;
}

}  // namespace feedline::media::png
