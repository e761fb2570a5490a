#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "formats/hdf5/file.h"

namespace feedline::hdf5 {

/// Holds the links and the attributes of an object that has many.
class FractalHeap {
 public:
  FractalHeap(FilePtr file, Address header);

  /// None for an object that is too large for the heap's blocks, and lies elsewhere.
  std::optional<std::string> find(std::string_view id) const;

 private:
  Address address_of(std::uint64_t offset) const;

  FilePtr file_;
  Address header_;
  std::uint64_t columns_;
  std::uint64_t first_block_bytes_;
  std::uint64_t largest_direct_bytes_;
  std::size_t offset_bytes_;
  std::size_t length_bytes_;
  Address root_;
  bool is_root_direct_;
};

/// An element of varying length, which lies in a collection of the global heap.
struct HeapReference {
  static HeapReference parse(Cursor cell);

  /// Throws a DataError unless the heap has `count` items of that size there.
  std::string read(const File& file, std::size_t item_bytes) const;
  void plan(const File& file, std::size_t item_bytes, ReadPlan& reads) const;

  std::int64_t count;
  Address collection;
  std::int64_t index;
};

}  // namespace feedline::hdf5
