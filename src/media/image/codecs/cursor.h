#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "core/error.h"
#include "media/image/pixels.h"

namespace feedline::media {

/// A position in a file's bytes. It can never read past their end.
class Cursor {
 public:
  explicit Cursor(Bytes bytes, std::endian order = std::endian::little)
      : bytes_(bytes), order_(order) {}

  std::size_t size() const { return bytes_.size(); }
  std::size_t position() const { return position_; }
  Bytes rest() const { return bytes_.subspan(std::min(position_, size())); }
  void seek(std::size_t position) { position_ = position; }

  /// For a library's read callback: copies what there is, and returns how much.
  std::size_t copy_to(void* out, std::size_t wanted) noexcept {
    const std::size_t count = std::min(wanted, rest().size());
    std::copy_n(rest().data(), count, static_cast<std::uint8_t*>(out));
    position_ += count;
    return count;
  }

  /// These throw a DataError where the bytes run out.
  void need(std::size_t count) const {
    if (count > rest().size()) {
      fail<DataError>("the file is cut short: it has {} bytes, and {} are needed", size(),
                      position_ + count);
    }
  }
  Bytes take(std::size_t count) {
    need(count);
    const Bytes taken = rest().first(count);
    position_ += count;
    return taken;
  }
  /// An unsigned number of `count` bytes, up to 4.
  std::uint32_t number(int count) {
    const Bytes taken = take(count);
    std::uint32_t value = 0;
    for (int i = 0; i < count; ++i) {
      value = (value << 8) | taken[order_ == std::endian::big ? i : count - 1 - i];
    }
    return value;
  }

 private:
  Bytes bytes_;
  std::endian order_;
  std::size_t position_ = 0;
};

}  // namespace feedline::media
