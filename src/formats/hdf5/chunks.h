#pragma once

#include <memory>

#include "containers/chunked/chunked_array.h"
#include "formats/hdf5/chunk_index.h"
#include "formats/hdf5/object.h"

namespace feedline::hdf5 {

/// A dataset's filters. One that is not supported is a DataError that names it.
arrays::FilterChain read_filters(const Object& dataset);

/// With `has_plain_edges`, the chunks that reach past the array's end went through no filter.
std::shared_ptr<const arrays::ChunkStore> open_chunks(const Object& dataset, Grid grid,
                                                      ChunkIndex index, bool has_plain_edges);

}  // namespace feedline::hdf5
