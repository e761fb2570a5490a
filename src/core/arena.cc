#include "core/arena.h"

#include "core/buffer_pool.h"
#include "platform/memory.h"

namespace feedline {

std::shared_ptr<std::byte> Arena::allocate(std::size_t bytes) {
  // A large piece would leave much of a chunk unused.
  if (bytes > chunk_bytes_ / 4) return std::static_pointer_cast<std::byte>(pool_.acquire(bytes));
  if (bytes >= room_) {
    chunk_ = pool_.acquire(room_ = chunk_bytes_);
    platform::prefer_huge_pages(chunk_.get(), chunk_bytes_);
  }
  room_ -= bytes;
  return {chunk_, static_cast<std::byte*>(chunk_.get()) + room_};
}

}  // namespace feedline
