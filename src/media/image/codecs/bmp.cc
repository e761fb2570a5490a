#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>

#include "media/image/codecs/codecs.h"
#include "media/image/codecs/cursor.h"

namespace feedline::media {
namespace {

constexpr std::size_t kFileHeaderBytes = 14;
constexpr std::uint32_t kOs2HeaderBytes = 12;
constexpr std::uint32_t kWindowsHeaderBytes = 40;
constexpr std::uint32_t kHeaderBytesWithAlphaMask = 56;

enum Compression : std::uint8_t { kPlain, kRle8, kRle4, kBitFields };

struct Header {
  std::size_t pixels_at = 0;
  std::uint32_t bytes = 0;
  std::int64_t width = 0;
  std::int64_t height = 0;  // Negative if the rows run downwards.
  int bits = 0;
  std::uint32_t compression = kPlain;
  std::uint32_t colors = 0;
  std::array<std::uint32_t, 4> masks{};  // Red, green, blue, alpha.
};

void check_encoding(const Header& header) {
  const int bits = header.bits;
  const bool known = (header.compression == kPlain &&
                      (bits == 24 || (bits <= 32 && std::has_single_bit<unsigned>(bits)))) ||
                     (header.compression == kRle8 && bits == 8) ||
                     (header.compression == kRle4 && bits == 4) ||
                     (header.compression == kBitFields && (bits == 16 || bits == 24 || bits == 32));
  if (!known)
    fail<DataError>("compression {} at {} bits is not supported", header.compression, bits);
}

Header read_header(Cursor& cursor) {
  Header header;
  cursor.seek(10);
  header.pixels_at = cursor.number(4);
  header.bytes = cursor.number(4);
  const bool os2 = header.bytes == kOs2HeaderBytes;
  if (!os2 && header.bytes < kWindowsHeaderBytes) {
    fail<DataError>("a header of {} bytes is not supported", header.bytes);
  }
  header.width = static_cast<std::int32_t>(cursor.number(os2 ? 2 : 4));
  header.height = static_cast<std::int32_t>(cursor.number(os2 ? 2 : 4));
  cursor.take(2);
  header.bits = static_cast<int>(cursor.number(2));
  if (!os2) {
    header.compression = cursor.number(4);
    cursor.take(12);
    header.colors = cursor.number(4);
    cursor.take(4);
  }
  check_encoding(header);

  if (header.compression == kBitFields) {
    const int count = header.bytes >= kHeaderBytesWithAlphaMask ? 4 : 3;
    for (int i = 0; i < count; ++i) header.masks[i] = cursor.number(4);
  } else if (header.bits == 16) {
    header.masks = {0x7C00, 0x03E0, 0x001F, 0};
  } else {
    header.masks = {0xFF0000, 0x00FF00, 0x0000FF, 0};
  }
  return header;
}

void read_palette(Cursor& cursor, Header& header, Raster& raster) {
  const std::uint32_t most = 1U << header.bits;
  const std::uint32_t count = header.colors == 0 ? most : std::min(header.colors, most);
  cursor.seek(kFileHeaderBytes + header.bytes);
  for (std::uint32_t i = 0; i < count; ++i) {
    const Bytes bgr = cursor.take(header.bytes == kOs2HeaderBytes ? 3 : 4);
    raster.palette[i] = {bgr[2], bgr[1], bgr[0]};
  }
  // Some writers point at the palette instead of the pixels.
  if (header.pixels_at == kFileHeaderBytes + header.bytes) header.pixels_at = cursor.position();
}

void unpack_colors(Bytes stored, const Header& header, const Pixels& out, int y) {
  const int step = header.bits / 8;
  for (int channel = 0; channel < out.channels; ++channel) {
    const std::uint32_t mask = header.masks[channel];
    const int shift = std::countr_zero(mask) % 32;
    const std::uint64_t brightest = std::max(1U, mask >> shift);
    std::uint8_t* level = out.row(y) + channel;
    for (std::ptrdiff_t x = 0; x < out.width; ++x, level += out.channels) {
      if (brightest == 255 && shift % 8 == 0 && shift < header.bits) {
        *level = stored[(x * step) + (shift / 8)];
      } else {
        const std::uint32_t pixel = Cursor(stored.subspan(x * step)).number(step);
        *level = ((pixel & mask) >> shift) * std::uint64_t{255} / brightest;
      }
    }
  }
}

void read_rows(Cursor& cursor, const Header& header, const Pixels& out) {
  const std::size_t row_bytes = ((header.width * header.bits) + 7) / 8;
  for (int y = 0; y < out.height; ++y) {
    const Bytes stored = cursor.take(row_bytes);
    cursor.seek(cursor.position() + (-row_bytes % 4));
    if (header.bits > 8) {
      unpack_colors(stored, header, out, y);
    } else {
      unpack_bits(stored.data(), header.bits, 1, {out.row(y), out.row(y) + out.width});
    }
  }
}

/// Pairs of a count and a value. A count of 0 makes the value a command, or the length of a
/// literal.
void read_run_lengths(Cursor& cursor, int bits, const Pixels& out) {
  enum Command : std::uint8_t { kEndOfRow, kEndOfImage, kMove };
  for (int row = 0; row < out.height; ++row) std::fill_n(out.row(row), out.width, 0);
  std::int64_t x = 0;
  int y = 0;
  const auto put = [&](std::uint8_t byte, std::uint32_t nth) {
    if (x < out.width) out.row(y)[x] = bits == 8 ? byte : nth % 2 == 0 ? byte >> 4 : byte & 15;
    ++x;
  };
  while (y < out.height && (y < out.height - 1 || x < out.width)) {
    const std::uint32_t count = cursor.number(1);
    const std::uint32_t value = cursor.number(1);
    if (count > 0) {
      for (std::uint32_t i = 0; i < count; ++i) put(value, i);
    } else if (value == kEndOfRow) {
      x = 0;
      ++y;
    } else if (value == kEndOfImage) {
      return;
    } else if (value == kMove) {
      x += cursor.number(1);
      y += static_cast<int>(cursor.number(1));
    } else {
      const Bytes literal = cursor.take(std::size_t{((value * bits) + 15) / 16} * 2);
      for (std::uint32_t i = 0; i < value; ++i) put(literal[i * bits / 8], i);
    }
  }
}

}  // namespace

Raster decode_bmp(Bytes encoded) {
  Cursor cursor(encoded);
  Header header = read_header(cursor);
  const bool indexed = header.bits <= 8;
  Raster raster(std::abs(header.height), header.width,
                indexed                ? 1
                : header.masks[3] != 0 ? 4
                                       : 3,
                DType::uint8, indexed ? Raster::Color::palette : Raster::Color::rgb);
  if (indexed) read_palette(cursor, header, raster);

  Pixels rows = Pixels::of(raster.pixels);
  if (header.height > 0) {
    rows.data = rows.row(rows.height - 1);
    rows.stride = -rows.stride;
  }
  cursor.seek(header.pixels_at);
  if (header.compression == kRle8 || header.compression == kRle4) {
    read_run_lengths(cursor, header.bits, rows);
  } else {
    read_rows(cursor, header, rows);
  }
  return raster;
}

}  // namespace feedline::media
