#pragma once

#include "containers/array/array.h"

namespace feedline::arrays {

/// The same array, for a reader of its rows, where a chunk holds parts of many rows.
///
/// The rows that share their chunks are a band. If a row lies in many chunks, the ChunkCache keeps
/// its band in C order, and not those chunks. If that cache is too small, each shuffled row decodes
/// a whole band. Once that is seen to happen, and if `may_use_disk`, each band is decoded one more
/// time, into the cache on disk, and is read from there.
ArrayPtr with_bands(ArrayPtr array, bool may_use_disk);

}  // namespace feedline::arrays
