#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "media/image/jpeg/entropy.h"

namespace feedline::media::jpeg {

/// The places at which an image's scan can be entered: the decoder's state before every few MCUs.
/// A point is known once decoding has reached it without damage.
class SeekPoints {
 public:
  static constexpr std::int64_t kBytesEach = 8;

  struct Point {
    std::int64_t mcu;
    EntropyState state;
  };

  /// With room for none.
  SeekPoints() = default;
  SeekPoints(std::int64_t mcu_count, std::int64_t spacing)
      : spacing_(spacing), packed_((mcu_count - 1) / spacing) {}

  std::int64_t spacing() const { return spacing_; }
  /// The last known point past MCU `after`, and up to `limit`.
  std::optional<Point> last_known(std::int64_t after, std::int64_t limit) const;
  /// The MCU of the first unknown point past `after`, or `limit` if that comes first.
  std::int64_t next_unknown(std::int64_t after, std::int64_t limit) const;
  /// Keeps the state if `mcu` has a point.
  void note(std::int64_t mcu, const EntropyState& state);
  bool has_grown() const { return has_grown_; }

  /// For storing and loading. Any bytes make valid points, and zeros make unknown ones.
  std::span<std::byte> bytes() { return std::as_writable_bytes(std::span(packed_)); }

 private:
  std::int64_t spacing_ = INT32_MAX;
  std::vector<std::uint64_t> packed_;  // The first is for MCU `spacing_`.
  bool has_grown_ = false;
};

}  // namespace feedline::media::jpeg
