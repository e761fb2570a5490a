#pragma once

#include <feedline/tensor.h>

#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "gpu/driver.h"

namespace feedline::gpu {

struct Block {
  /// The least advanced of its fences' states.
  Fence::State poll() const;

  Place place;
  std::byte* memory;
  std::size_t capacity;
  /// Until all are passed, the memory may be in use.
  std::vector<std::unique_ptr<Fence>> fences{};
  std::size_t idle_since = 0;
};

/// One GPU's memory, and the pinned memory that feeds it. Thread-safe.
class BlockPool {
 public:
  /// `backend` must outlive it. Unless it `reuses`, each block has exactly the size that was asked
  /// for, and is freed when it comes back.
  BlockPool(Device device, Backend& backend, bool reuses);
  BlockPool(const BlockPool&) = delete;
  BlockPool& operator=(const BlockPool&) = delete;
  ~BlockPool();

  bool reuses() const { return reuses_; }

  /// A block that nothing uses. It may wait for a slow consumer. If there is not enough memory, the
  /// Error gives the sizes.
  Block take(Place place, std::size_t bytes);
  void give_back(Block block) noexcept;

 private:
  /// Its memory is null if none is worth taking.
  Block take_idle(Place place, std::size_t bytes);
  Block allocate(Place place, std::size_t bytes);
  /// With the mutex held.
  std::list<Block> take_surplus();
  /// Frees each block once its fences are passed, but keeps any whose fence is not yet recorded.
  void free(std::list<Block> blocks) noexcept;

  Device device_;
  Backend& backend_;
  bool reuses_;
  std::mutex mutex_;
  std::list<Block> idle_;  // Oldest first.
  std::size_t idle_bytes_ = 0;
  std::size_t returns_ = 0;
};

}  // namespace feedline::gpu
