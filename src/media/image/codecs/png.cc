#include <spng.h>

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "core/bytes.h"
#include "core/error.h"
#include "media/image/codecs/codecs.h"
#include "media/image/codecs/cursor.h"
#include "media/image/codecs/handle.h"
#include "storage/compression/inflate.h"

namespace feedline::media {
namespace {

constexpr std::size_t kSignatureBytes = 8;
constexpr std::size_t kChunkHeaderBytes = 8;
constexpr std::size_t kChecksumBytes = 4;
/// One black entry. The true palette is applied later, and libspng is stricter about it than
/// libpng.
constexpr std::array<std::uint8_t, 15> kStandInPalette = {0, 0, 0, 3,    'P',  'L',  'T', 'E',
                                                          0, 0, 0, 0xA7, 0x7A, 0x3D, 0xDA};

void check(int code) {
  if (code == SPNG_EMEM) throw std::bad_alloc();
  if (code == SPNG_IO_EOF) fail<DataError>("the file is cut short");
  if (code != SPNG_OK && code != SPNG_EOI) fail<DataError>("{}", spng_strerror(code));
}

Raster make_raster(const spng_ihdr& header) {
  // The colour type's bits mean: palette, colour, alpha.
  const bool indexed = header.color_type == SPNG_COLOR_TYPE_INDEXED;
  const bool has_color = !indexed && (header.color_type & 2) != 0;
  const int alpha = (header.color_type & 4) != 0 ? 1 : 0;
  using enum Raster::Color;
  return {header.height, header.width, (has_color ? 3 : 1) + alpha,
          header.bit_depth == 16 ? DType::uint16 : DType::uint8,
          indexed     ? palette
          : has_color ? rgb
                      : gray};
}

struct Chunk {
  std::size_t start;
  std::size_t length;
  std::string_view type;

  std::size_t data() const { return start + kChunkHeaderBytes; }
  std::size_t end() const { return data() + length + kChecksumBytes; }
};

/// The first chunk that is `wanted`. It may be cut short.
template <class Wanted>
std::optional<Chunk> find_chunk(Bytes encoded, const Wanted& wanted) {
  Cursor cursor(encoded, std::endian::big);
  for (cursor.seek(kSignatureBytes); cursor.rest().size() >= kChunkHeaderBytes;) {
    const Chunk chunk{cursor.position(), cursor.number(4), as_text(std::as_bytes(cursor.take(4)))};
    if (wanted(chunk)) return chunk;
    cursor.seek(chunk.end());
  }
  return std::nullopt;
}

std::optional<Chunk> chunk_of_type(Bytes encoded, std::string_view type) {
  return find_chunk(encoded, [&](const Chunk& chunk) { return chunk.type == type; });
}

void read_palette(Bytes encoded, Raster& raster) {
  const auto chunk = chunk_of_type(encoded, "PLTE");
  if (!chunk || chunk->length == 0 || chunk->length % 3 != 0)
    fail<DataError>("its palette is missing or incomplete");
  Cursor cursor(encoded, std::endian::big);
  cursor.seek(chunk->data() - chunk->type.size());
  const Bytes checked = cursor.take(chunk->type.size() + chunk->length);
  if (cursor.number(4) != storage::crc32(as_text(std::as_bytes(checked))))
    fail<DataError>("its palette fails its checksum");
  for (std::size_t i = 0; i < std::min(chunk->length / 3, raster.palette.size()); ++i)
    std::copy_n(&encoded[chunk->data() + (3 * i)], 3, raster.palette[i].begin());
}

/// libspng gives no chunk after a cut, and refuses the prefix "Exif" that many writers leave in.
int find_orientation(Bytes encoded) {
  const auto exif = chunk_of_type(encoded, "eXIf");
  return exif ? exif_orientation(encoded.subspan(exif->data())) : 1;
}

/// The standard has a writer stretch its significant bits to all 16, which many do not.
std::optional<int> stated_white(Bytes encoded, const Raster& raster) {
  const auto chunk = chunk_of_type(encoded, "sBIT");
  const int bits =
      chunk && chunk->length > 0 && chunk->data() < encoded.size() ? encoded[chunk->data()] : 0;
  if (bits < 1 || bits >= 16) return std::nullopt;
  const int white = (1 << bits) - 1;
  if (raster.highest_value() > white) return UINT16_MAX;
  // In a dark image that was stretched, the low bits are zeros or repeat the high ones.
  const auto is_stretched = [&](std::uint16_t value) {
    const int level = value >> (16 - bits);
    return value == level << (16 - bits) || std::abs(value - (level * UINT16_MAX / white)) <= 1;
  };
  return std::ranges::all_of(raster.pixels.span<const std::uint16_t>(), is_stretched) ? UINT16_MAX
                                                                                      : white;
}

/// What libspng gets to read: the header and the pixels. It refuses a file for faults in other
/// chunks, which libpng passes over.
class EssentialChunks {
 public:
  EssentialChunks(Bytes encoded, bool allow_truncated) {
    constexpr std::size_t kHeaderEnd = 33;
    constexpr std::size_t kColorTypeAt = 25;
    // A capital marks a chunk without which the pixels cannot be understood.
    const auto pixels = find_chunk(encoded, [](const Chunk& chunk) {
      return chunk.start >= kHeaderEnd && (chunk.type[0] & 0x20) == 0 && chunk.type != "PLTE";
    });
    pieces_.emplace_back(encoded.first(std::min(kHeaderEnd, encoded.size())));
    if (!pixels) return;
    if (encoded[kColorTypeAt] == SPNG_COLOR_TYPE_INDEXED) pieces_.emplace_back(kStandInPalette);

    // libspng takes nothing from a chunk that is cut short, so it is told that the chunk ends
    // there.
    const auto cut = !allow_truncated ? std::nullopt : find_chunk(encoded, [&](const Chunk& chunk) {
      return chunk.start >= pixels->start && chunk.type == "IDAT" && chunk.end() > encoded.size();
    });
    pieces_.emplace_back(encoded.first(cut ? cut->start : encoded.size()).subspan(pixels->start));
    if (!cut) return;
    const std::size_t length = encoded.size() - cut->data();
    for (std::size_t i = 0; i < 4; ++i) cut_length_[i] = length >> (24 - (8 * i));
    pieces_.emplace_back(cut_length_);
    pieces_.emplace_back(encoded.subspan(cut->start + cut_length_.size()));
  }

  static int read(spng_ctx* /*png*/, void* self, void* out, std::size_t count) {
    std::size_t done = 0;
    for (Cursor& piece : static_cast<EssentialChunks*>(self)->pieces_)
      done += piece.copy_to(static_cast<std::uint8_t*>(out) + done, count - done);
    return done == count ? 0 : SPNG_IO_EOF;
  }

 private:
  std::array<std::uint8_t, 4> cut_length_{};
  std::vector<Cursor> pieces_;
};

void read_rows(spng_ctx* png, const Pixels& rows, bool allow_truncated) {
  int code = spng_decode_image(png, nullptr, 0, SPNG_FMT_PNG, SPNG_DECODE_PROGRESSIVE);
  spng_row_info info{};
  while (code == SPNG_OK && (code = spng_get_row_info(png, &info)) == SPNG_OK) {
    code = spng_decode_row(png, rows.row(static_cast<int>(info.row_num)), rows.stride);
  }
  if (code != SPNG_IO_EOF || !allow_truncated) check(code);
}

}  // namespace

Raster decode_png(Bytes encoded, bool allow_truncated) {
  EssentialChunks chunks(encoded, allow_truncated);
  const auto png = own<spng_ctx_free>(spng_ctx_new(0));
  check(spng_set_png_stream(png.get(), EssentialChunks::read, &chunks));
  spng_ihdr header{};
  check(spng_get_ihdr(png.get(), &header));
  Raster raster = make_raster(header);

  const bool indexed = raster.color == Raster::Color::palette;
  if (indexed) read_palette(encoded, raster);

  const int bits = header.bit_depth;
  const Tensor stored =
      bits >= 8 ? raster.pixels
                : Tensor::empty(DType::uint8, {header.height, ((header.width * bits) + 7) / 8, 1});
  // Interlaced passes merge their bits into what is there.
  if (allow_truncated || bits < 8) std::ranges::fill(stored.bytes(), std::byte{0});
  const Pixels rows = Pixels::of(stored);
  read_rows(png.get(), rows, allow_truncated);

  if (bits < 8) {
    const Pixels out = Pixels::of(raster.pixels);
    for (int y = 0; y < out.height; ++y) {
      unpack_bits(rows.row(y), bits, indexed ? 1 : full_scale(bits), {out.row(y), header.width});
    }
  }
  if (bits == 16) raster.white = stated_white(encoded, raster);
  raster.orientation = find_orientation(encoded);
  return raster;
}

}  // namespace feedline::media
