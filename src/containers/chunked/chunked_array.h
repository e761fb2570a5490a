#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "containers/array/array.h"
#include "containers/chunked/filters.h"

namespace feedline::arrays {

/// Where a format keeps an array's chunks, each of which has a position in the grid. Thread-safe.
class ChunkStore {
 public:
  virtual ~ChunkStore() = default;

  /// None if the chunk was never written. A failure of storage is an IoError, and never none.
  virtual std::optional<EncodedChunk> fetch(const Shape& position,
                                            const storage::Gatherer* gatherer) const = 0;
  /// Adds the bytes that `fetch` will need.
  virtual void plan(const Shape& position, ReadPlan& reads) const = 0;
  /// For errors, as in "chunk c/0/1".
  virtual std::string name(const Shape& position) const = 0;

  /// As `NumberArray::identity`, but never 0. It need not last beyond the process.
  virtual std::uint64_t identity() const = 0;
  /// A hash that does, and that changes whenever the chunk may have.
  virtual std::uint64_t version(const Shape& position) const = 0;
  /// The same for all chunks, if it can be told.
  virtual std::optional<std::uint64_t> content_hash() const = 0;
  /// How many chunks along the first axis lie in one file.
  virtual std::int64_t chunks_per_shard() const { return 1; }
};

/// How an array is cut into chunks, and how each is encoded.
struct ChunkFormat {
  DType dtype = DType::uint8;
  Shape shape{};
  /// Chunks at the edges have it too.
  Shape chunk_shape{};
  /// A chunk's axes from the slowest to the fastest. Empty for C order.
  Shape axis_order{};
  bool big_endian = false;
  FilterChain filters{};
  /// What chunks that were never written repeat, in the machine's byte order. Null for 0.
  Tensor fill{};

  /// Of one chunk, in bytes.
  Shape chunk_strides(std::size_t item_bytes) const;
  /// Throws a DataError if the chunks do not fit the array, or one is past `max_sample_bytes`.
  void check(std::size_t item_bytes) const;
  /// Makes each element a row of `bytes` numbers of uint8, on a new last axis.
  void split_elements(std::int64_t bytes);
};

/// The key of a decoded chunk in the ChunkCache.
std::uint64_t chunk_key(const ChunkStore& store, const Shape& position);

/// For `Array::chunk_rows`.
std::int64_t rows_per_file(const ChunkFormat& format, const ChunkStore& store);
/// Plans the chunks that a box touches, but for those that are decoded already.
void plan_chunks(const Region& box, const ChunkFormat& format, const ChunkStore& store,
                 ReadPlan& reads);

/// Whether a store on a server can plan a chunk without waiting, because `load` has lately fetched
/// the part of its index that `key` names. If not, this postpones `load`, which owns what it uses.
bool has_index_part(std::uint64_t key, std::function<void()> load, ReadPlan& reads);

/// A box reads only the chunks that it touches. One of which it takes just a part stays decoded in
/// the ChunkCache, since other samples will want the rest.
class ChunkedArray final : public NumberArray {
 public:
  ChunkedArray(ChunkFormat format, std::shared_ptr<const ChunkStore> store);

  const Shape& chunk_shape() const { return format_.chunk_shape; }
  const ChunkStore& store() const { return *store_; }
  /// All that it has decoded so far.
  std::int64_t decoded_bytes() const { return decoded_bytes_.load(std::memory_order_relaxed); }

  std::optional<std::uint64_t> content_hash() const override { return store_->content_hash(); }
  std::int64_t chunk_rows() const override { return rows_per_file(format_, *store_); }
  void read_box(const Region& box, const Target& target,
                const storage::Gatherer* gatherer) const override;
  void plan_box(const Region& box, ReadPlan& reads) const override {
    plan_chunks(box, format_, *store_, reads);
  }

 private:
  void read_chunk(const Shape& position, const Region& box, const Target& target,
                  const storage::Gatherer* gatherer) const;
  /// Into `memory`, or into new memory if that is null. Null for a chunk that was never written.
  Tensor decode(const Shape& position, std::byte* memory, const storage::Gatherer* gatherer) const;

  ChunkFormat format_;
  std::shared_ptr<const ChunkStore> store_;
  Shape strides_;
  mutable std::atomic<std::int64_t> decoded_bytes_ = 0;
};

}  // namespace feedline::arrays
