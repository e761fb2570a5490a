#include "formats/hdf5/chunk_index.h"

#include <algorithm>

#include "core/bytes.h"
#include "formats/hdf5/btree.h"
#include "formats/hdf5/element_arrays.h"

namespace feedline::hdf5 {
namespace {

enum class IndexKind : std::uint8_t { single = 1, implicit, fixed_array, extensible_array, btree };

/// Compares the numbers of 8 bytes that a key ends or begins with to `wanted`.
std::strong_ordering compare_indices(std::string_view numbers, const Shape& wanted) {
  for (std::size_t axis = 0; axis < wanted.rank(); ++axis) {
    const auto order =
        load<std::uint64_t>(numbers, 8 * axis) <=> static_cast<std::uint64_t>(wanted[axis]);
    if (order != 0) return order;
  }
  return std::strong_ordering::equal;
}

/// An address, and for a filtered chunk its size and mask.
ChunkPlace parse_place(const Grid& grid, std::string_view entry) {
  if (entry.empty()) return {};
  Cursor parts = grid.file->cursor(entry);
  ChunkPlace place{parts.address(), grid.chunk_bytes};
  if (parts.rest().empty() || place.address == kUndefined) return place;
  place.size = static_cast<std::int64_t>(parts.number(parts.rest().size() - 4));
  place.skipped = parts.u32();
  return place;
}

/// Counts the chunks in C order over the largest shape, with an unlimited axis as the first.
class Numbering {
 public:
  Numbering(const Grid& grid, std::int64_t unlimited_axes) : steps_(grid.chunk_shape) {
    const Shape& limits = grid.space.limits;
    if (std::ranges::count(limits, kUndefined) != unlimited_axes)
      fail<DataError>("its index of chunks does not fit its shape");
    std::int64_t step = 1;
    for (std::size_t axis = limits.rank(); axis-- > 0;) {
      if (limits[axis] == kUndefined) continue;
      steps_[axis] = step;
      step = Shape{step, (limits[axis] + grid.chunk_shape[axis] - 1) / grid.chunk_shape[axis]}
                 .elements();
    }
    std::int64_t count = step;
    if (const auto* open = std::ranges::find(limits, kUndefined); open != limits.end()) {
      steps_[open - limits.begin()] = step;
      count = Shape{step, grid.space.shape[open - limits.begin()]}.elements();
    }
    if (Shape{count, grid.chunk_bytes}.elements() >> 62 != 0)
      fail<DataError>("it may grow too large");
  }

  std::int64_t operator()(const Shape& position) const {
    return arrays::offset_of(position, steps_);
  }

 private:
  Shape steps_;
};

template <class Elements>
ChunkIndex array_index(const Grid& grid, Address header, std::int64_t unlimited_axes) {
  return [grid, elements = Elements(grid.file, header), number = Numbering(grid, unlimited_axes)](
             const Shape& position) { return parse_place(grid, elements.find(number(position))); };
}

ChunkIndex btree_index(const Grid& grid, Address header) {
  const BTree tree(grid.file, header);
  const std::size_t key_bytes = 8 * grid.chunk_shape.rank();
  check(tree.record_bytes() > key_bytes, "B-tree", header);
  return [grid, tree, key_at = tree.record_bytes() - key_bytes](const Shape& position) {
    const std::optional<std::string> record = tree.find(
        [&](std::string_view own) { return compare_indices(own.substr(key_at), position); });
    return record ? parse_place(grid, std::string_view(*record).substr(0, key_at)) : ChunkPlace();
  };
}

ChunkPlace no_chunk(const Shape& /*position*/) { return {}; }

}  // namespace

ChunkIndex old_chunk_index(const Grid& grid, Address root) {
  if (root == kUndefined) return no_chunk;
  // A key has the chunk's size and mask, and its first element's indices with one to spare.
  const OldBTree tree(grid.file, root, 8 * (grid.chunk_shape.rank() + 2));
  return [tree, chunk_shape = grid.chunk_shape](const Shape& position) {
    const Shape first = arrays::cell_at(position, chunk_shape).start;
    const auto entry =
        tree.find([&](std::string_view key) { return compare_indices(key.substr(8), first); });
    if (!entry) return ChunkPlace();
    return ChunkPlace{entry->child, load<std::uint32_t>(entry->key),
                      load<std::uint32_t>(entry->key, 4)};
  };
}

ChunkIndex parse_chunk_index(const Grid& grid, Cursor layout, bool is_single_chunk_filtered) {
  const auto kind = static_cast<IndexKind>(layout.u8());
  ChunkPlace single{kUndefined, grid.chunk_bytes};
  switch (kind) {
    case IndexKind::single:
      if (is_single_chunk_filtered)
        single = {kUndefined, layout.length(), static_cast<std::uint32_t>(layout.u32())};
      break;
    case IndexKind::implicit: break;
    // The index's own header repeats these settings.
    case IndexKind::fixed_array: layout.skip(1); break;
    case IndexKind::extensible_array: layout.skip(5); break;
    case IndexKind::btree: layout.skip(6); break;
    default:
      fail<DataError>("its index of chunks is of the unknown kind {}", static_cast<int>(kind));
  }
  const Address address = single.address = layout.address();
  if (address == kUndefined) return no_chunk;
  if (kind == IndexKind::fixed_array) return array_index<FixedArray>(grid, address, 0);
  if (kind == IndexKind::extensible_array) return array_index<ExtensibleArray>(grid, address, 1);
  if (kind == IndexKind::btree) return btree_index(grid, address);
  if (kind == IndexKind::single &&
      !std::ranges::equal(grid.space.shape, grid.chunk_shape, std::less_equal()))
    fail<DataError>("its only chunk is smaller than it is");
  return [single, step = grid.chunk_bytes, number = Numbering(grid, 0)](const Shape& position) {
    return ChunkPlace{single.address + (number(position) * step), single.size, single.skipped};
  };
}

}  // namespace feedline::hdf5
