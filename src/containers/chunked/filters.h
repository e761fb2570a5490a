#pragma once

#include <feedline/tensor.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "containers/array/stored.h"
#include "storage/compression/block.h"

namespace feedline::arrays {

/// Undoes one thing that a writer did to a chunk's bytes. Damage is a DataError. Thread-safe.
class Filter {
 public:
  virtual ~Filter() = default;

  /// How many bytes the writer added, if that is the same for all chunks.
  virtual std::optional<std::int64_t> added_bytes() const { return std::nullopt; }
  /// What `decode` will give. It is asked only where the chunk's shape does not tell.
  virtual std::int64_t plain_size(std::string_view encoded) const;
  /// Fills exactly `plain`.
  virtual void decode(std::string_view encoded, std::span<std::byte> plain) const = 0;
};

using FilterPtr = std::shared_ptr<const Filter>;

/// A chunk as it lies in storage.
struct EncodedChunk {
  Tensor bytes;
  /// A bit for each filter that the writer left out.
  std::uint32_t skipped = 0;
};

/// A chunk's filters, in the order in which the writer applied them.
class FilterChain {
 public:
  /// Throws a DataError past 32 filters.
  void push_back(FilterPtr filter);
  bool empty() const { return filters_.empty(); }
  /// The size of what `plain_bytes` become, if all filters have a fixed one.
  std::optional<std::int64_t> encoded_size(std::int64_t plain_bytes) const;

  /// Fills exactly `plain`.
  void decode(const EncodedChunk& chunk, std::span<std::byte> plain) const;
  /// For a chunk whose size is not known.
  Tensor decode(const EncodedChunk& chunk) const;

 private:
  Tensor undo(const EncodedChunk& chunk, std::size_t first, std::optional<std::int64_t> size) const;

  std::vector<FilterPtr> filters_;
};

// Compressors.

/// For gzip, zlib and zstd.
FilterPtr stream_filter(storage::Codec codec);
FilterPtr blosc_filter();
FilterPtr lzf_filter();
/// numcodecs' form: a size, and one block.
FilterPtr sized_lz4_filter();
/// HDF5's form: a size, and blocks that each have theirs.
FilterPtr blocked_lz4_filter();
/// `codec` is none, lz4_block or zstd. A `block_items` of 0 stands for the library's default.
FilterPtr bitshuffle_filter(std::size_t item_bytes, std::size_t block_items, storage::Codec codec);

// Filters that keep the size, but for a checksum at the end.

FilterPtr shuffle_filter(std::size_t item_bytes);
/// Each number is stored as its difference from the one before. Only the array's type counts.
FilterPtr delta_filter(const media::StoredArray& numbers);
FilterPtr crc32c_filter();
FilterPtr fletcher32_filter();

/// Throws a DataError unless the two are equal.
void require_plain_size(std::int64_t found, std::span<const std::byte> plain);

}  // namespace feedline::arrays
