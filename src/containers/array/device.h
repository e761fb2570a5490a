#pragma once

#include <feedline/cuda.h>
#include <feedline/slot.h>

#include <string>

#include "containers/array/stored.h"

namespace feedline::media {

/// `read_region` for a slot on a GPU. It reads the slab of the array that holds the region,
/// straight from the file at `path` where the system can, and else through pinned memory. The GPU
/// cuts the region out, and pads it with `fill`, which is one element. `stats` may be null.
void read_region_on_gpu(const StoredArray& array, const Region& region, const Tensor& fill,
                        const std::string& path, const ReadBytes& read, GpuStats* stats,
                        Slot& slot);

/// Says whether such reads go straight from files, and if not, why.
std::string explain_reads_on_gpu(Device device);

}  // namespace feedline::media
