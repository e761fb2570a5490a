#include <spng.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "core/error.h"
#include "media/image/codecs/codecs.h"
#include "media/image/codecs/cursor.h"
#include "media/image/codecs/handle.h"

namespace feedline::media {
namespace {

// For text and profiles, which are compressed and could otherwise inflate without bound.
constexpr std::size_t kMaxChunkBytes = std::size_t{256} << 20;
constexpr std::size_t kSignatureBytes = 8;
constexpr std::size_t kChunkHeaderBytes = 8;
constexpr std::size_t kChecksumBytes = 4;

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

void read_palette(spng_ctx* png, Raster& raster) {
  spng_plte palette{};
  check(spng_get_plte(png, &palette));
  for (std::uint32_t i = 0; i < palette.n_entries; ++i) {
    raster.palette[i] = {palette.entries[i].red, palette.entries[i].green, palette.entries[i].blue};
  }
}

/// Where the first chunk for which `wanted(type, is_cut_short)` holds has its data.
template <class Wanted>
std::optional<std::size_t> find_chunk(Bytes encoded, const Wanted& wanted) {
  Cursor cursor(encoded, std::endian::big);
  for (cursor.seek(kSignatureBytes); cursor.rest().size() >= kChunkHeaderBytes;) {
    const std::size_t length = cursor.number(4) + kChecksumBytes;
    const std::string_view type(reinterpret_cast<const char*>(cursor.take(4).data()), 4);
    if (wanted(type, length > cursor.rest().size())) return cursor.position();
    cursor.seek(cursor.position() + length);
  }
  return std::nullopt;
}

/// libspng gives no chunk after a cut, and refuses the prefix "Exif" that many writers leave in.
int find_orientation(Bytes encoded) {
  const auto exif = find_chunk(encoded, [](std::string_view type, bool) { return type == "eXIf"; });
  return exif ? exif_orientation(encoded.subspan(*exif)) : 1;
}

/// libspng takes nothing from a chunk that is cut short, so this copy says that it ends there.
/// Empty if no chunk of pixels is cut.
std::vector<std::uint8_t> with_cut_chunk_closed(Bytes encoded) {
  const auto cut = find_chunk(
      encoded, [](std::string_view type, bool is_cut) { return is_cut && type == "IDAT"; });
  if (!cut) return {};
  std::vector<std::uint8_t> copy(encoded.begin(), encoded.end());
  const std::size_t length = encoded.size() - *cut;
  for (std::size_t i = 0; i < 4; ++i) copy[*cut - kChunkHeaderBytes + i] = length >> (24 - (8 * i));
  return copy;
}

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
  const std::vector<std::uint8_t> closed =
      allow_truncated ? with_cut_chunk_closed(encoded) : std::vector<std::uint8_t>();
  if (!closed.empty()) encoded = closed;
  const auto png = own<spng_ctx_free>(spng_ctx_new(0));
  check(spng_set_chunk_limits(png.get(), kMaxChunkBytes, kMaxChunkBytes));
  check(spng_set_png_buffer(png.get(), encoded.data(), encoded.size()));
  spng_ihdr header{};
  check(spng_get_ihdr(png.get(), &header));
  Raster raster = make_raster(header);

  const bool indexed = raster.color == Raster::Color::palette;
  if (indexed) read_palette(png.get(), raster);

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
  raster.orientation = find_orientation(encoded);
  return raster;
}

}  // namespace feedline::media
