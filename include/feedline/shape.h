#pragma once

#include <feedline/export.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

namespace feedline {

/// In a schema: an extent that differs between samples.
inline constexpr std::int64_t kVariable = -1;

/// Extents, outermost first. Stored inline, so that a sample costs no allocation for its shape.
class FEEDLINE_API Shape {
 public:
  /// The most axes, a batch's first one included. More are a DataError.
  static constexpr std::size_t kMaxRank = 10;

  Shape() = default;
  Shape(std::initializer_list<std::int64_t> extents) : Shape(std::span(extents)) {}
  explicit Shape(std::span<const std::int64_t> extents);

  std::size_t rank() const { return rank_; }
  /// `axis` must be less than the rank; that is not checked.
  std::int64_t operator[](std::size_t axis) const { return extents_[axis]; }
  std::int64_t& operator[](std::size_t axis) { return extents_[axis]; }
  const std::int64_t* begin() const { return extents_.data(); }
  const std::int64_t* end() const { return extents_.data() + rank_; }

  /// Returns the product of the extents, or INT64_MAX where that would overflow.
  std::int64_t elements() const;
  /// Returns whether no extent is variable.
  bool is_fixed() const;
  /// Returns whether `actual` has this rank, and agrees on every extent that is not variable here.
  bool admits(const Shape& actual) const;

  /// Adds an innermost axis.
  void push_back(std::int64_t extent);
  /// Returns a copy with one more outermost axis.
  Shape with_front(std::int64_t extent) const;
  /// Returns a copy without the outermost axis, of which there must be one.
  Shape without_front() const;

  bool operator==(const Shape& other) const {
    if (rank_ != other.rank_) return false;
    for (std::size_t axis = 0; axis < rank_; ++axis) {
      if (extents_[axis] != other.extents_[axis]) return false;
    }
    return true;
  }

 private:
  std::array<std::int64_t, kMaxRank> extents_{};
  std::size_t rank_ = 0;
};

/// Returns the shape as Python prints it: "(None, None, 3)".
FEEDLINE_API std::string to_string(const Shape& shape);

}  // namespace feedline
