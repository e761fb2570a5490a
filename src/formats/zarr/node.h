#pragma once

#include <cstdint>

#include "containers/array/tree.h"
#include "formats/zarr/store.h"

namespace feedline::zarr {

struct NodeOptions {
  /// Of an OME-Zarr image's resolutions, of which 0 is the finest.
  std::int64_t level;
  /// As in `ArrayPlace`.
  std::uint64_t opening;
};

/// Throws a DataError if the store holds no array or group.
arrays::NodePtr open_root(const StorePtr& store, const NodeOptions& options);

}  // namespace feedline::zarr
