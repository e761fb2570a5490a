#pragma once

#include <feedline/option.h>
#include <feedline/slot.h>

#include <vector>

#include "containers/array/stored.h"
#include "containers/array/view.h"

namespace feedline {

/// A region of interest, under DALI's options. By default, everything.
class Roi {
 public:
  static OptionTable options();

  Roi() = default;
  explicit Roi(const Options& options);

  bool is_everything() const { return axes_.empty() && count_ == 0; }
  /// The region of an array. One that leaves it is a DataError, unless the policy says otherwise.
  media::Region resolve(const Shape& shape) const;
  /// The slot's memory for a region, with any padding filled in.
  std::span<std::byte> allocate(DType dtype, const media::Region& region, Slot& slot) const;
  /// The region of a sample, not read yet.
  arrays::ArrayView view_of(arrays::NumberArrayPtr array, arrays::RowNumber row) const;
  /// One element of the padding.
  Tensor fill(DType dtype) const;

 private:
  enum class Policy : std::uint8_t { error, pad, trim_to_shape };

  /// A number for each axis: of elements, or a fraction of the extent.
  struct Bound {
    std::vector<double> values;
    bool is_relative = false;

    double at(std::size_t position, std::int64_t extent) const {
      return values[position] * (is_relative ? static_cast<double>(extent) : 1);
    }
  };

  Bound parse_bound(const Options& options, const std::string& name);
  std::pair<std::int64_t, std::int64_t> limits(std::size_t position, std::int64_t extent) const;

  std::size_t count_ = 0;
  std::vector<std::int64_t> axes_;
  Bound start_;
  Bound end_;
  Bound shape_;
  Policy policy_ = Policy::error;
  double fill_ = 0;
};

}  // namespace feedline
