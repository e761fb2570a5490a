#pragma once

#include "containers/array/array.h"

namespace feedline::arrays {

/// The same array, for a reader of its rows.
///
/// Where a chunk holds parts of many rows, a shuffled row decodes far more than itself, unless the
/// ChunkCache holds it all. Once that is seen to happen, the rows of each chunk are decoded one
/// more time, into the disk cache, and are read from there.
ArrayPtr with_row_copy(ArrayPtr array);

}  // namespace feedline::arrays
