#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "storage/compression/block.h"

namespace feedline::storage {

/// Where a compressed block can be entered. Snappy's compressors treat each 64 KiB alone, though
/// its format does not promise that. zstd stores what it cannot compress as it is.
struct SeekTable {
  /// Fills a span with the stored bytes from an offset on.
  using ReadStored = std::function<void(std::int64_t, std::span<std::byte>)>;

  struct Point {
    std::int64_t plain;
    std::int64_t stored;
  };

  /// Walks over a block. None if it cannot be entered, or is damaged.
  static std::optional<SeekTable> scan(Codec codec, Point sizes, const ReadStored& read);

  /// The stored bytes that `read` takes for these plain ones, as a begin and an end.
  std::pair<std::int64_t, std::int64_t> extent(std::int64_t offset, std::int64_t count) const;
  /// Fills `out`, which is not empty and lies within the block, with one call of `read_stored`.
  void read(std::int64_t offset, std::span<std::byte> out, const ReadStored& read_stored) const;

  Codec codec;
  /// The last is the block's end.
  std::vector<Point> points;
};

}  // namespace feedline::storage
