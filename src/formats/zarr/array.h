#pragma once

#include "containers/array/array.h"
#include "formats/zarr/chunks.h"

namespace feedline::zarr {

arrays::ArrayPtr open_array(const ArrayPlace& place, ArrayMetadata array);

}  // namespace feedline::zarr
