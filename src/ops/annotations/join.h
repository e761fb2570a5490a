#pragma once

#include <feedline/tensor.h>

#include <span>

#include "media/image/pixels.h"

// The annotations of several images that have become one. The parts have one type and rank.

namespace feedline {

/// The rows of all parts. It is a DataError if their other extents differ.
Tensor join_rows(std::span<const Tensor> parts);

/// `table`, whose rows refer to an object and perhaps to a range of vertices, for the case that
/// this many of each come before its own.
Tensor shift_references(const Tensor& table, std::int64_t objects, std::int64_t vertices);

/// Copies `place` from one mask to another of the same shape, whose rows are axis `height_axis`.
void paste_mask(const Tensor& from, const Tensor& into, std::size_t height_axis,
                const media::Rect& place);

}  // namespace feedline
