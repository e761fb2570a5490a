#pragma once

#include <memory>
#include <string>

#include "formats/zarr/metadata.h"
#include "formats/zarr/store.h"

namespace feedline::zarr {

/// Where in a store an array lies.
struct ArrayPlace {
  StorePtr store;
  /// Empty, or with a final slash.
  std::string prefix;
  /// The key of its metadata.
  std::string document;
  /// Is another each time that a dataset is opened, since any chunk may have changed meanwhile.
  std::uint64_t opening;
};

/// The array's chunks, each an object of its own or a part of a shard.
std::shared_ptr<const arrays::ChunkStore> open_chunks(const ArrayPlace& place,
                                                      const ArrayMetadata& array);

}  // namespace feedline::zarr
