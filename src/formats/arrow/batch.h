#pragma once

#include <feedline/tensor.h>

#include <cstdint>
#include <string_view>
#include <vector>

#include "containers/table/held_chunks.h"
#include "formats/arrow/file.h"
#include "storage/compression/block.h"

namespace feedline::arrow {

/// Where the arrays of one batch lie in the file.
struct BatchLayout final : storage::Chunk {
  struct Array {
    std::int64_t length;
    bool has_nulls;
    /// Its buffers.
    std::size_t first;
    std::size_t end;
  };

  struct Buffer {
    std::int64_t offset;
    std::int64_t size;
  };

  std::int64_t bytes() const override;

  std::vector<Array> arrays;
  std::vector<Buffer> buffers;
  storage::Codec codec = storage::Codec::none;
};

/// The buffers of one batch. Compressed and small ones come whole through the chunk cache, and of
/// others just the bytes that are asked for. For one thread, and valid as long as `held` keeps what
/// it has now. Damage is a DataError.
class Buffers {
 public:
  /// `offset` is that of the batch's message.
  Buffers(const ArrowFile& file, std::int64_t offset, const BatchSchema& schema,
          table::HeldChunks& held);

  /// Null unless it is in the chunk cache.
  static std::shared_ptr<const BatchLayout> find_layout(const ArrowFile& file, std::int64_t offset);
  /// Plans the buffers of these fields that are read whole and are not in the cache. Returns
  /// whether there was none.
  static bool plan_whole(const ArrowFile& file, const BatchLayout& layout, std::size_t first_field,
                         std::size_t end_field, ReadPlan& plan);

  const BatchLayout::Array& array(std::size_t field) const { return layout_.arrays[field]; }

  /// `count` items of `width` bytes from the nth on, in a buffer of a field. Valid until the next
  /// call.
  std::string_view items(std::size_t field, std::size_t buffer, std::int64_t nth,
                         std::int64_t count, std::int64_t width);
  /// The same bytes, as a plan.
  void plan(std::size_t field, std::size_t buffer, std::int64_t offset, std::int64_t count,
            ReadPlan& reads) const;

 private:
  const BatchLayout::Buffer& buffer_of(std::size_t field, std::size_t buffer) const;

  const ArrowFile& file_;
  table::HeldChunks& held_;
  const BatchLayout& layout_;
  Tensor last_read_;
};

}  // namespace feedline::arrow
