#pragma once

#include <feedline/shape.h>

#include <cstdint>
#include <functional>
#include <optional>

#include "formats/hdf5/datatype.h"
#include "formats/hdf5/file.h"

namespace feedline::hdf5 {

struct ChunkPlace {
  Address address = kUndefined;
  std::int64_t size = 0;
  /// A bit for each filter that was left out.
  std::uint32_t skipped = 0;
};

/// Finds a chunk by its position in the grid. Its address is kUndefined if it was never written.
/// Only the part of the index that leads to it is read, so opening takes the same time for any
/// number of chunks. Thread-safe.
using ChunkIndex = std::function<ChunkPlace(const Shape& position)>;

/// What all kinds of index must know.
struct Grid {
  FilePtr file;
  Dataspace space;
  Shape chunk_shape;
  /// Of a chunk without filters.
  std::int64_t chunk_bytes;
};

/// The B-tree of the first three versions of the layout.
ChunkIndex old_chunk_index(const Grid& grid, Address root);

/// Any of the five later kinds. `layout` is at the number that tells which.
ChunkIndex parse_chunk_index(const Grid& grid, Cursor layout, bool is_single_chunk_filtered);

}  // namespace feedline::hdf5
