#include "formats/zarr/array.h"

#include "core/bytes.h"
#include "core/error.h"
#include "core/strided.h"
#include "storage/cache/chunk_cache.h"

namespace feedline::zarr {
namespace {

using arrays::Region;

/// A count, and then each string after its length.
class StringChunk final : public storage::Chunk {
 public:
  /// For a chunk that was never written.
  StringChunk() = default;
  StringChunk(Tensor plain, std::int64_t count) : plain_(std::move(plain)) {
    std::string_view rest = as_text(plain_.bytes());
    const auto take = [&](std::size_t bytes) {
      if (bytes > rest.size()) fail<DataError>("its strings are cut short");
      return std::exchange(rest, rest.substr(bytes)).substr(0, bytes);
    };
    if (const auto stated = load<std::uint32_t>(take(4)); stated != count)
      fail<DataError>("it holds {} strings, and should hold {}", stated, count);
    while (std::ssize(strings_) < count) strings_.push_back(take(load<std::uint32_t>(take(4))));
  }

  std::int64_t bytes() const override {
    return static_cast<std::int64_t>(plain_.bytes().size() + std::span(strings_).size_bytes());
  }
  const std::vector<std::string_view>& strings() const { return strings_; }

 private:
  Tensor plain_;
  std::vector<std::string_view> strings_;
};

class ChunkedStrings final : public arrays::StringArray {
 public:
  ChunkedStrings(DType item, const ArrayMetadata& array,
                 std::shared_ptr<const arrays::ChunkStore> store)
      : StringArray(item, array.format.shape),
        format_(array.format),
        fill_(array.string_fill),
        store_(std::move(store)) {
    format_.check(sizeof(std::string_view));
  }

  std::int64_t chunk_rows() const override { return arrays::rows_per_file(format_, *store_); }
  std::optional<std::uint64_t> content_hash() const override { return store_->content_hash(); }
  void plan(arrays::RowNumber row, ReadPlan& reads) const override {
    arrays::plan_chunks(region_of(row), format_, *store_, reads);
  }

 private:
  std::vector<std::string> read_strings(const Region& box,
                                        const storage::Gatherer* gatherer) const override {
    std::vector<std::string> strings(box.shape.elements());
    const Shape from = format_.chunk_strides(1);
    const Shape into = dense_strides(box.shape, 1);
    arrays::for_each_position(
        arrays::cells_touching(box, format_.chunk_shape), [&](const Shape& position) {
          const Region cell = arrays::cell_at(position, format_.chunk_shape);
          const auto chunk = storage::ChunkCache::get(arrays::chunk_key(*store_, position),
                                                      [&] { return decode(position, gatherer); });
          arrays::for_each_position(arrays::intersection(cell, box), [&](const Shape& element) {
            const std::int64_t number =
                arrays::offset_of(element, from) - arrays::offset_of(cell.start, from);
            strings[arrays::offset_of(element, into) - arrays::offset_of(box.start, into)] =
                chunk->strings().empty() ? fill_ : chunk->strings()[number];
          });
        });
    return strings;
  }

  StringChunk decode(const Shape& position, const storage::Gatherer* gatherer) const {
    return with_context(
        [&] { return store_->name(position); },
        [&] {
          const std::optional<arrays::EncodedChunk> stored = store_->fetch(position, gatherer);
          return stored
                     ? StringChunk(format_.filters.decode(*stored), format_.chunk_shape.elements())
                     : StringChunk();
        });
  }

  arrays::ChunkFormat format_;
  std::string fill_;
  std::shared_ptr<const arrays::ChunkStore> store_;
};

}  // namespace

arrays::ArrayPtr open_array(const ArrayPlace& place, ArrayMetadata array) {
  array.format.check(1);
  auto store = open_chunks(place, array);
  if (array.string_type)
    return std::make_shared<ChunkedStrings>(*array.string_type, array, std::move(store));
  if (array.padding) array.format.split_elements(array.padded_bytes);
  auto numbers = std::make_shared<arrays::ChunkedArray>(std::move(array.format), std::move(store));
  return array.padding ? arrays::padded_strings(std::move(numbers), *array.padding) : numbers;
}

}  // namespace feedline::zarr
