#pragma once

#include <feedline/tensor.h>

#include <cstdint>
#include <functional>
#include <span>

namespace feedline::media {

/// How an array lies in a file.
struct StoredArray {
  DType dtype = DType::uint8;
  Shape shape{};
  std::int64_t offset = 0;
  bool big_endian = false;
  /// The first axis varies fastest.
  bool fortran_order = false;

  /// Its size, or INT64_MAX where that would overflow.
  std::int64_t bytes() const;
};

/// A box of elements, which may reach outside its array.
struct Region {
  Shape start;
  Shape shape;

  static Region whole(const Shape& shape);
};

using ReadBytes = std::function<void(std::int64_t offset, std::span<std::byte> out)>;

/// Writes the part of `region` that lies inside the array to its place in `out`, in C order and the
/// machine's byte order. Reads only that part, but for gaps too short to be worth skipping.
void read_region(const StoredArray& array, const Region& region, const ReadBytes& read,
                 std::span<std::byte> out);

/// Puts elements that were read as they are stored into the machine's form.
void make_native(const StoredArray& array, std::span<std::byte> elements);

}  // namespace feedline::media
