#pragma once

#include <feedline/slot.h>

#include <cstddef>
#include <cstdint>
#include <optional>

// What the ops that rearrange an array's elements share.

namespace feedline::array {

/// Throws an OptionError if the field holds strings.
void require_array(const Feature& input);

/// `axis` counted from the first. Throws an OptionError if `shape` has no such axis.
std::size_t checked_axis(int axis, const Shape& shape);

/// Throws an OptionError unless at most one extent is kVariable, and none is below that.
void check_open_shape(const Shape& shape);
/// `shape` with its open extent filled in, so that it has this many elements. None if it cannot.
std::optional<Shape> with_elements(Shape shape, std::int64_t elements);

/// Writes the elements of `input` that lie at `strides` from `offset` on. Both are in bytes.
void write_strided(const Tensor& input, std::int64_t offset, const Shape& shape,
                   const Shape& strides, Slot& output);

}  // namespace feedline::array
