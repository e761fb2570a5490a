#pragma once

#include "containers/array/array.h"
#include "storage/source.h"

namespace feedline::arrays {

/// An array that lies in `source` in one piece. The read of a box that the source lacks is a
/// DataError.
NumberArrayPtr contiguous_array(storage::Source source, const media::StoredArray& stored);

}  // namespace feedline::arrays
