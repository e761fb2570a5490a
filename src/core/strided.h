#pragma once

#include <feedline/shape.h>

#include <cstddef>
#include <span>

namespace feedline {

/// The bytes between neighbours along each axis of a dense array in C order.
Shape dense_strides(const Shape& shape, std::size_t item_bytes);

Shape reversed(const Shape& shape);

/// Copies an array of `shape`. Strides are in bytes, and may be negative.
void copy_strided(const Shape& shape, std::size_t item_bytes, const std::byte* from,
                  const Shape& from_strides, std::byte* into, const Shape& into_strides);

/// Repeats `item` over all of `out`.
void fill_with(std::span<std::byte> out, std::span<const std::byte> item);

}  // namespace feedline
