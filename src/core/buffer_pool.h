#pragma once

#include <cstddef>
#include <memory>
#include <vector>

namespace feedline {

/// Recycles large buffers, since fresh pages cost a fault each. A buffer comes back when its last
/// owner dies, which may be after the pool has. Thread-safe.
class BufferPool : public std::enable_shared_from_this<BufferPool> {
 public:
  /// Enough for any SIMD load, and for JAX to adopt a buffer without copying it.
  static constexpr std::size_t kAlignment = 64;

  /// Hold it in a shared_ptr. Idle buffers go back to the system when they exceed `idle_limit`
  /// bytes, or have long gone unused.
  explicit BufferPool(std::size_t idle_limit) : idle_limit_(idle_limit) {}
  BufferPool(const BufferPool&) = delete;
  BufferPool& operator=(const BufferPool&) = delete;
  ~BufferPool();

  /// The pool behind single samples and scratch memory.
  static BufferPool& shared();

  /// Uninitialised, and never null.
  std::shared_ptr<void> acquire(std::size_t bytes);
  void set_idle_limit(std::size_t bytes);
  std::size_t idle_bytes() const;

 private:
  struct Block {
    void* memory;
    std::size_t capacity;
    /// The value of `releases_` when it came back.
    std::size_t idle_since = 0;
  };

  Block reuse(std::size_t bytes);
  void release(Block block);

  std::vector<Block> idle_;  // Oldest first.
  std::size_t idle_bytes_ = 0;
  std::size_t idle_limit_;
  std::size_t releases_ = 0;
};

/// Exactly sized memory from the heap, aligned like a pool's, for values that stay for long.
std::shared_ptr<void> allocate_aligned(std::size_t bytes);

}  // namespace feedline
