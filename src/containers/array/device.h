#pragma once

#include <string>

#include "containers/array/stored.h"

namespace feedline::media {

/// `read_region` for a GPU, as a tensor for a slot there. It reads the slab of the array that
/// holds the region, straight from the file at `path` where the system can, and else through pinned
/// memory. The GPU cuts the region out, and pads it with `fill`, which is one element.
Tensor read_region_on(Device card, const StoredArray& array, const Region& region,
                      const Tensor& fill, const std::string& path, const ReadBytes& read);

}  // namespace feedline::media
