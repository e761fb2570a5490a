#pragma once

#include <string>
#include <vector>

#include "containers/array/array.h"

namespace feedline::arrays {

/// An array whose elements differ in length: each is text, a file's bytes or a vector of numbers.
class StringArray : public Array {
 public:
  Feature feature(bool by_rows) const final;
  void write(RowNumber row, const storage::Gatherer* gatherer, Slot& slot) const final;

 protected:
  /// `item` is text, or the type of a vector's numbers.
  StringArray(DType item, const Shape& shape) : Array(shape), item_(item) {}

 private:
  /// The elements of a box that is not empty, in C order. Numbers are in the machine's byte order.
  virtual std::vector<std::string> read_strings(const Region& box,
                                                const storage::Gatherer* gatherer) const = 0;

  DType item_;
};

/// Elements of one size, each of which stands for a string. The last axis of `cells` is their
/// bytes.
class CellArray : public StringArray {
 public:
  std::int64_t chunk_rows() const final { return shape().rank() > 0 ? cells_->chunk_rows() : 1; }
  std::optional<std::uint64_t> content_hash() const final { return cells_->content_hash(); }
  void plan(RowNumber row, ReadPlan& reads) const override { cells_->plan(row, reads); }

 protected:
  CellArray(DType item, NumberArrayPtr cells);

  const NumberArray& cells() const { return *cells_; }

 private:
  virtual std::string decode(std::string_view cell, const storage::Gatherer* gatherer) const = 0;
  std::vector<std::string> read_strings(const Region& box,
                                        const storage::Gatherer* gatherer) const final;

  NumberArrayPtr cells_;
};

/// How a string fills a cell that is longer.
enum class Padding : std::uint8_t { none, zeros, terminated, spaces, utf32_little, utf32_big };

/// Text that is padded to one length, or with Padding::none plain bytes.
ArrayPtr padded_strings(NumberArrayPtr cells, Padding padding);

}  // namespace feedline::arrays
