#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "formats/hdf5/file.h"

// The two tables that index chunks by their numbers. `find` gives an element's bytes, or none if
// its part of the table was never written. The blocks stay in the ChunkCache. Thread-safe.

namespace feedline::hdf5 {

/// What the two have in common: blocks of elements, of which a large one is cut into pages.
class ElementArray {
 protected:
  explicit ElementArray(FilePtr file) : file_(std::move(file)) {}

  /// Of every block: its signature, version, kind and the address of the header.
  std::int64_t prefix_bytes() const { return 6 + address_bytes(); }
  std::int64_t address_bytes() const { return static_cast<std::int64_t>(file_->widths().address); }
  std::int64_t count_pages(std::int64_t elements) const;

  /// Element `nth` of a checksummed block that ends with `count` of them.
  std::string from_block(Address address, std::string_view signature, std::int64_t before,
                         std::int64_t count, std::int64_t nth) const;
  /// The same from the pages that follow such a block.
  std::string from_pages(Address address, std::int64_t before, std::int64_t count,
                         std::int64_t nth) const;

  FilePtr file_;
  std::int64_t element_bytes_ = 0;
  std::int64_t page_elements_ = 0;
};

class FixedArray : private ElementArray {
 public:
  FixedArray(FilePtr file, Address header);

  std::string find(std::int64_t number) const;

 private:
  std::int64_t count_;
  Address block_;
};

class ExtensibleArray : private ElementArray {
 public:
  ExtensibleArray(FilePtr file, Address header);

  std::string find(std::int64_t number) const;

 private:
  /// A row of data blocks, which has twice the elements of the row before it.
  struct Tier {
    std::int64_t blocks;
    std::int64_t block_elements;
  };

  Tier tier(int number) const;
  /// The address of a data block that the index block does not name itself. kUndefined if it, or
  /// the page of element `nth`, was never written.
  Address block_in(Address super_block, const Tier& own, std::int64_t block,
                   std::int64_t nth) const;

  std::int64_t own_elements_;
  std::int64_t smallest_block_;
  /// The index block names the data blocks of the first tiers, and a super block for each other.
  int near_tiers_;
  int tiers_;
  std::int64_t near_blocks_;
  std::int64_t offset_bytes_;
  Address index_block_;
};

}  // namespace feedline::hdf5
