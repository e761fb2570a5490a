#include <cctype>
#include <limits>

#include "media/image/codecs/codecs.h"
#include "media/image/codecs/cursor.h"

namespace feedline::media {
namespace {

constexpr std::uint32_t kLargestNumber = 1'000'000'000;

void skip_blanks_and_comments(Cursor& cursor) {
  bool in_comment = false;
  for (; !cursor.rest().empty(); cursor.take(1)) {
    const int next = cursor.rest()[0];
    in_comment = next == '#' || (in_comment && next != '\n' && next != '\r');
    if (!in_comment && std::isspace(next) == 0) return;
  }
}

/// The digits of a plain bitmap may run together, so there `most_digits` is 1.
std::uint32_t read_decimal(Cursor& cursor, int most_digits = 32) {
  skip_blanks_and_comments(cursor);
  cursor.need(1);
  const auto at_digit = [&] {
    return !cursor.rest().empty() && std::isdigit(cursor.rest()[0]) != 0;
  };
  if (!at_digit()) fail<DataError>("byte {}: expected a number", cursor.position());
  std::uint64_t value = 0;
  for (; most_digits > 0 && at_digit(); --most_digits) {
    value = (value * 10) + (cursor.number(1) - '0');
    if (value > kLargestNumber)
      fail<DataError>("byte {}: the number is too large", cursor.position());
  }
  return value;
}

void read_bitmap(Cursor& cursor, bool plain, const Pixels& out) {
  if (plain) {
    for (std::uint8_t& level : out.bytes()) {
      const std::uint32_t bit = read_decimal(cursor, 1);
      if (bit > 1) fail<DataError>("byte {}: a bitmap holds only 0 and 1", cursor.position());
      level = bit * 255;
    }
  } else {
    for (int y = 0; y < out.height; ++y) {
      unpack_bits(cursor.take((out.width + 7) / 8).data(), 1, 255, {out.row(y), out.row(y + 1)});
    }
  }
  // A set bit is black.
  for (std::uint8_t& level : out.bytes()) level = 255 - level;
}

/// Levels are stretched from [0, white] to the whole of T.
template <class T>
void read_levels(Cursor& cursor, bool plain, std::uint32_t white, std::span<T> out) {
  constexpr std::uint32_t kFull = std::numeric_limits<T>::max();
  cursor.need(plain ? out.size() : out.size_bytes());
  if (!plain && white == 255) {
    cursor.copy_to(out.data(), out.size());
    return;
  }
  for (T& level : out) {
    const std::uint32_t stored = plain ? read_decimal(cursor) : cursor.number(sizeof(T));
    if (stored > white) {
      fail<DataError>("byte {}: level {} is above the maximum, {}", cursor.position(), stored,
                      white);
    }
    level = ((stored * kFull) + (white / 2)) / white;
  }
}

}  // namespace

Raster decode_pnm(Bytes encoded) {
  Cursor cursor(encoded, std::endian::big);
  // P1 to P3 are a bitmap, grey and colour in decimal text; P4 to P6 are the same in binary.
  const int kind = cursor.take(2)[1] - '1';
  const bool plain = kind < 3;
  const bool bitmap = kind % 3 == 0;
  const bool rgb = kind % 3 == 2;

  const std::uint32_t width = read_decimal(cursor);
  const std::uint32_t height = read_decimal(cursor);
  const std::uint32_t white = bitmap ? 1 : read_decimal(cursor);
  if (white == 0 || white > 65535) fail<DataError>("the maximum level is {}", white);
  cursor.take(1);

  Raster raster(height, width, rgb ? 3 : 1, white > 255 ? DType::uint16 : DType::uint8,
                rgb ? Raster::Color::rgb : Raster::Color::gray);
  if (bitmap) {
    read_bitmap(cursor, plain, Pixels::of(raster.pixels));
  } else if (white > 255) {
    read_levels(cursor, plain, white, raster.pixels.span<std::uint16_t>());
  } else {
    read_levels(cursor, plain, white, raster.pixels.span<std::uint8_t>());
  }
  return raster;
}

}  // namespace feedline::media
