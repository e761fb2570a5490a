#pragma once

#include <feedline/tensor.h>

#include <cstdint>
#include <vector>

#include "media/array/rearrange.h"

namespace feedline::media {

/// Elements of one label that are joined by their faces.
struct Component {
  std::int64_t label;
  Window bounds;
};

/// The components of an integer array with at least one axis, but those of `background`. They come
/// in the order of their first elements.
std::vector<Component> connected_components(const Tensor& labels, std::int64_t background);

}  // namespace feedline::media
