#include "containers/array/stored.h"

#include <algorithm>
#include <cstring>

#include "containers/array/boxes.h"
#include "core/bytes.h"
#include "core/strided.h"

namespace feedline::media {
namespace {

using arrays::offset_of;

constexpr std::int64_t kShortGapBytes = 512;

/// Reads a box of a C-ordered array densely, in the longest runs that it has.
void read_box(const Shape& whole, const Shape& strides, const Region& box, std::size_t axis,
              std::int64_t offset, const ReadBytes& read, std::span<std::byte> out) {
  if (axis == whole.rank()) return read(offset, out);
  offset += box.start[axis] * strides[axis];
  if (std::equal(box.shape.begin() + axis + 1, box.shape.end(), whole.begin() + axis + 1))
    return read(offset, out);
  const std::size_t part = out.size() / box.shape[axis];
  for (std::int64_t i = 0; i < box.shape[axis]; ++i) {
    read_box(whole, strides, box, axis + 1, offset + (i * strides[axis]), read,
             out.subspan(i * part, part));
  }
}

template <class Word, class Swap>
void swap_bytes(std::span<std::byte> elements, const Swap& swapped) {
  for (std::size_t at = 0; at < elements.size(); at += sizeof(Word)) {
    const Word word = swapped(load<Word>(as_text(elements), at));
    std::memcpy(&elements[at], &word, sizeof word);
  }
}

}  // namespace

std::int64_t StoredArray::bytes() const {
  return Shape{shape.elements(), static_cast<std::int64_t>(item_size(dtype))}.elements();
}

Region Region::whole(const Shape& shape) {
  Region region{shape, shape};
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) region.start[axis] = 0;
  return region;
}

void make_native(const StoredArray& array, std::span<std::byte> elements) {
  if (array.dtype == DType::boolean) {
    for (std::byte& flag : elements) flag = std::byte{flag != std::byte{0}};
  }
  const bool is_complex = array.dtype == DType::complex64 || array.dtype == DType::complex128;
  const std::size_t width = item_size(array.dtype) / (is_complex ? 2 : 1);
  if (!array.big_endian) return;
  if (width == 2) swap_bytes<std::uint16_t>(elements, [](auto x) { return __builtin_bswap16(x); });
  if (width == 4) swap_bytes<std::uint32_t>(elements, [](auto x) { return __builtin_bswap32(x); });
  if (width == 8) swap_bytes<std::uint64_t>(elements, [](auto x) { return __builtin_bswap64(x); });
}

void read_region(const StoredArray& array, const Region& region, const ReadBytes& read,
                 std::span<std::byte> out) {
  // All in the file's order of axes.
  const auto as_stored = [&](const Shape& shape) {
    return array.fortran_order ? reversed(shape) : shape;
  };
  const std::size_t item = item_size(array.dtype);
  const Shape whole = as_stored(array.shape);
  const Shape strides = dense_strides(whole, item);
  const Region wanted{as_stored(region.start), as_stored(region.shape)};

  Region inside = wanted;
  Region fetched = wanted;
  for (std::size_t axis = 0; axis < whole.rank(); ++axis) {
    inside.start[axis] = std::max<std::int64_t>(wanted.start[axis], 0);
    inside.shape[axis] =
        std::min(wanted.start[axis] + wanted.shape[axis], whole[axis]) - inside.start[axis];
    if (inside.shape[axis] <= 0) return;
    const bool is_short = axis > 0 &&
                          (whole[axis] - inside.shape[axis]) * strides[axis] <= kShortGapBytes &&
                          strides[axis - 1] <= 8 * kShortGapBytes;
    fetched.start[axis] = is_short ? 0 : inside.start[axis];
    fetched.shape[axis] = is_short ? whole[axis] : inside.shape[axis];
  }

  const bool is_direct =
      !array.fortran_order && fetched.shape == wanted.shape && fetched.start == wanted.start;
  const Tensor between = is_direct ? Tensor(array.dtype, fetched.shape, out)
                                   : Tensor::empty(array.dtype, fetched.shape);
  read_box(whole, strides, fetched, 0, array.offset, read, between.bytes());
  make_native(array, between.bytes());
  if (is_direct) return;

  const Shape from = dense_strides(fetched.shape, item);
  const Shape into = as_stored(dense_strides(region.shape, item));
  copy_strided(inside.shape, item,
               between.data() + (offset_of(inside.start, from) - offset_of(fetched.start, from)),
               from, out.data() + (offset_of(inside.start, into) - offset_of(wanted.start, into)),
               into);
}

}  // namespace feedline::media
