#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "core/error.h"

namespace feedline::hdf5 {

/// Bytes from the superblock on.
using Address = std::int64_t;
/// An address that is not set, or a length without a limit.
inline constexpr std::int64_t kUndefined = -1;

/// The bytes of a file's addresses and lengths.
struct Widths {
  std::size_t address = 8;
  std::size_t length = 8;
};

/// Reads a structure from its start on. Reading past its end is a DataError.
class Cursor {
 public:
  /// `bytes` must outlive it.
  Cursor(std::string_view bytes, Widths widths) : rest_(bytes), widths_(widths) {}

  std::string_view rest() const { return rest_; }

  std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) fail<DataError>("a part of its structure is cut short");
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }
  Cursor& skip(std::uint64_t count) {
    take(count);
    return *this;
  }
  /// Takes a text and its final zero, and then up to a multiple of `alignment`.
  std::string_view name(std::size_t alignment = 1) {
    const std::string_view text = rest_.substr(0, rest_.find('\0'));
    take((text.size() + alignment) / alignment * alignment);
    return text;
  }

  /// Of at most 8 bytes.
  std::uint64_t number(std::size_t width) {
    if (width > 8) fail<DataError>("a part of its structure has numbers of {} bytes", width);
    std::uint64_t value = 0;
    for (int shift = 0; const char byte : take(width))
      value |= std::uint64_t{static_cast<std::uint8_t>(byte)} << std::exchange(shift, shift + 8);
    return value;
  }
  int u8() { return static_cast<int>(number(1)); }
  int u16() { return static_cast<int>(number(2)); }
  std::int64_t u32() { return static_cast<std::int64_t>(number(4)); }

  /// These are kUndefined, or so far below 2^63 that sums of a few do not overflow.
  Address address() { return size(widths_.address); }
  std::int64_t length() { return size(widths_.length); }
  std::int64_t size(std::size_t width) {
    const std::uint64_t value = number(width);
    if (width > 0 && value == UINT64_MAX >> (64 - (8 * width))) return kUndefined;
    if (value >> 60 != 0)
      fail<DataError>("a part of its structure has the size or address {}", value);
    return static_cast<std::int64_t>(value);
  }

 private:
  std::string_view rest_;
  Widths widths_;
};

}  // namespace feedline::hdf5
