#include "containers/chunked/chunked_array.h"

#include <algorithm>

#include "containers/array/copy.h"
#include "core/error.h"
#include "core/hash.h"
#include "core/settings.h"
#include "core/strided.h"
#include "storage/cache/chunk_cache.h"
#include "storage/prefetch/read_plan.h"

namespace feedline::arrays {
namespace {

constexpr std::int64_t kMostPlannedChunks = 4096;

struct DecodedChunk final : storage::Chunk {
  explicit DecodedChunk(Tensor decoded) : elements(std::move(decoded)) {}

  std::int64_t bytes() const override { return std::ssize(elements.bytes()); }

  /// Null for a chunk that was never written.
  Tensor elements;
};

}  // namespace

Shape ChunkFormat::chunk_strides(std::size_t item_bytes) const {
  if (axis_order.rank() == 0) return dense_strides(chunk_shape, item_bytes);
  const Shape as_stored = dense_strides(pick(chunk_shape, axis_order), item_bytes);
  Shape strides = chunk_shape;
  for (std::size_t nth = 0; nth < axis_order.rank(); ++nth)
    strides[axis_order[nth]] = as_stored[nth];
  return strides;
}

void ChunkFormat::check(std::size_t item_bytes) const {
  if (chunk_shape.rank() != shape.rank() ||
      std::ranges::any_of(chunk_shape, [](std::int64_t extent) { return extent <= 0; })) {
    fail<DataError>("chunks of {} do not fit an array of {}", to_string(chunk_shape),
                    to_string(shape));
  }
  with_context("a chunk of " + to_string(chunk_shape),
               [&] { checked_sample_bytes(chunk_shape.elements(), item_bytes); });
}

void ChunkFormat::split_elements(std::int64_t bytes) {
  if (axis_order.rank() > 0) axis_order.push_back(static_cast<std::int64_t>(shape.rank()));
  dtype = DType::uint8;
  shape.push_back(bytes);
  chunk_shape.push_back(bytes);
}

std::uint64_t chunk_key(const ChunkStore& store, const Shape& position) {
  Hash key = Hash().add(store.identity());
  for (const std::int64_t index : position) key.add(index);
  return key.value();
}

std::int64_t rows_per_file(const ChunkFormat& format, const ChunkStore& store) {
  return format.shape.rank() > 0 ? format.chunk_shape[0] * store.chunks_per_shard() : 1;
}

void plan_chunks(const Region& box, const ChunkFormat& format, const ChunkStore& store,
                 ReadPlan& reads) {
  const Region chunks = cells_touching(box, format.chunk_shape);
  if (chunks.shape.elements() > kMostPlannedChunks) return;
  for_each_position(chunks, [&](const Shape& position) {
    const std::uint64_t key = chunk_key(store, position);
    if (!storage::ChunkCache::find(key) && reads.is_first_mention(key)) store.plan(position, reads);
  });
}

bool has_index_part(std::uint64_t key, std::function<void()> load, ReadPlan& reads) {
  if (storage::ChunkCache::find(key)) return true;
  reads.postpone(key, [key, load = std::move(load)] {
    load();
    storage::ChunkCache::get(key, [] { return DecodedChunk({}); });
  });
  return false;
}

ChunkedArray::ChunkedArray(ChunkFormat format, std::shared_ptr<const ChunkStore> store)
    : NumberArray(format.dtype, format.shape, store->identity()),
      format_(std::move(format)),
      store_(std::move(store)) {
  format_.check(item_size(dtype()));
  strides_ = format_.chunk_strides(item_size(dtype()));
  if (!format_.fill) format_.fill = zero_of(dtype());
}

void ChunkedArray::read_box(const Region& box, const Target& target,
                            const storage::Gatherer* gatherer) const {
  for_each_position(cells_touching(box, chunk_shape()),
                    [&](const Shape& position) { read_chunk(position, box, target, gatherer); });
}

void ChunkedArray::read_chunk(const Shape& position, const Region& box, const Target& target,
                              const storage::Gatherer* gatherer) const {
  const std::size_t item = item_size(dtype());
  const Region cell = cell_at(position, chunk_shape());
  const Region part = intersection(cell, box);
  const Target into = target.within(box, part);

  Tensor elements;
  if (part.shape == intersection(cell, Region::whole(shape())).shape) {
    const bool is_in_place = part.shape == cell.shape && into.is_dense(part.shape, item) &&
                             Target{nullptr, strides_}.is_dense(part.shape, item);
    elements = decode(position, is_in_place ? into.data : nullptr, gatherer);
    if (elements && is_in_place) return;
  } else {
    elements = storage::ChunkCache::get(chunk_key(*store_, position), [&] {
                 return DecodedChunk(decode(position, nullptr, gatherer));
               })->elements;
  }
  if (!elements) return fill_box(part.shape, format_.fill, into);
  copy_box(part.shape, item, Target{elements.data(), strides_}.within(cell, part).data, strides_,
           into);
}

Tensor ChunkedArray::decode(const Shape& position, std::byte* memory,
                            const storage::Gatherer* gatherer) const {
  return with_context(
      [&] { return store_->name(position); },
      [&] {
        const std::optional<EncodedChunk> stored = store_->fetch(position, gatherer);
        if (!stored) return Tensor();
        const std::size_t bytes = chunk_shape().elements() * item_size(dtype());
        Tensor elements = memory != nullptr ? Tensor(dtype(), chunk_shape(), {memory, bytes})
                                            : Tensor::empty(dtype(), chunk_shape());
        format_.filters.decode(*stored, elements.bytes());
        media::make_native({.dtype = dtype(), .big_endian = format_.big_endian}, elements.bytes());
        decoded_bytes_.fetch_add(std::ssize(elements.bytes()), std::memory_order_relaxed);
        return elements;
      });
}

}  // namespace feedline::arrays
