#pragma once

#include <cstddef>
#include <memory>

namespace feedline {

class BufferPool;

/// Cuts pieces from chunks of huge pages, for buffers of all sizes that die in about the order in
/// which they were made. A chunk returns to its pool with its last piece. For one thread at a time.
class Arena {
 public:
  /// `pool` must outlive the calls to `allocate`.
  Arena(BufferPool& pool, std::size_t chunk_bytes) : pool_(pool), chunk_bytes_(chunk_bytes) {}

  /// Uninitialised. If all sizes are multiples of a page, so are the addresses.
  std::shared_ptr<std::byte> allocate(std::size_t bytes);

 private:
  BufferPool& pool_;
  std::size_t chunk_bytes_;
  std::shared_ptr<void> chunk_;
  std::size_t room_ = 0;
};

}  // namespace feedline
