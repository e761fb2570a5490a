#include "gpu/block_pool.h"

#include <feedline/cuda.h>

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "core/error.h"
#include "core/fork.h"

namespace feedline::gpu {
namespace {

using enum Fence::State;

constexpr std::size_t kSmallestBlock = 512;
constexpr std::size_t kLargestStep = std::size_t{32} << 20;
constexpr std::size_t kIdleBytes = std::size_t{4} << 30;
// Freeing stalls the whole GPU, so only a block that has long been passed over goes.
constexpr std::size_t kPatience = 20'000;
// With this many blocks waiting for a slow consumer, a worker waits too, so that memory is bounded.
constexpr int kMostBusyBlocks = 8;

std::size_t capacity_for(std::size_t bytes) {
  const std::size_t step = std::clamp(std::bit_floor(bytes) / 4, kSmallestBlock, kLargestStep);
  return (bytes + step - 1) / step * step;
}

double mebibytes(std::size_t bytes) { return static_cast<double>(bytes) / (1 << 20); }

/// What a pool could not free because it died during a graph capture. The GPU's next pool takes it
/// over. Guarded by `fork_safe_mutex<BlockPool>`.
std::list<Block>& left_behind(Device device) {
  static auto* const blocks = new std::map<int, std::list<Block>>;
  return (*blocks)[device.id];
}

}  // namespace

Fence::State Block::poll() const {
  Fence::State least = passed;
  for (const auto& fence : fences) least = std::min(least, fence->poll());
  return least;
}

BlockPool::BlockPool(Device device, Backend& backend, bool reuses)
    : device_(device), backend_(backend), reuses_(reuses) {
  const std::scoped_lock lock(fork_safe_mutex<BlockPool>());
  idle_.swap(left_behind(device_));
  for (const Block& block : idle_) idle_bytes_ += block.capacity;
}

BlockPool::~BlockPool() {
  free(std::exchange(idle_, {}));
  const std::scoped_lock lock(fork_safe_mutex<BlockPool>());
  left_behind(device_).splice(left_behind(device_).end(), idle_);
}

Block BlockPool::take(Place place, std::size_t bytes) {
  if (!reuses_) return allocate(place, std::max<std::size_t>(bytes, 1));
  bytes = std::max(bytes, kSmallestBlock);
  Block block = take_idle(place, bytes);
  if (block.memory == nullptr) return allocate(place, capacity_for(bytes));
  try {
    // This must stay a wait on the host: the JPEG engine writes without regard to a stream's order.
    for (const auto& fence : block.fences) fence->wait();
  } catch (const Error&) {
    give_back(std::move(block));
    throw;
  }
  block.fences.clear();
  return block;
}

Block BlockPool::take_idle(Place place, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  auto found = idle_.end();
  int busy = 0;
  for (auto block = idle_.begin(); block != idle_.end(); ++block) {
    if (block->place != place || block->capacity < bytes || block->capacity / 2 > bytes) continue;
    const Fence::State state = block->poll();
    if (state == passed) {
      found = block;
      busy = 0;
      break;
    }
    if (state == pending && busy++ == 0) found = block;
  }
  if (found == idle_.end() || (busy > 0 && busy < kMostBusyBlocks)) return {place, nullptr, 0};
  Block block = std::move(*found);
  idle_.erase(found);
  idle_bytes_ -= block.capacity;
  return block;
}

Block BlockPool::allocate(Place place, std::size_t bytes) {
  if (std::byte* memory = backend_.allocate(place, bytes)) return {place, memory, bytes};
  std::list<Block> spare;
  {
    const std::scoped_lock lock(mutex_);
    spare.swap(idle_);
    idle_bytes_ = 0;
  }
  free(std::move(spare));
  if (std::byte* memory = backend_.allocate(place, bytes)) return {place, memory, bytes};
  constexpr std::string_view kCure =
      "Lower batch_size or prefetch, keep fewer batches, or cache less";
  if (place == Place::pinned)
    fail<Error>("cannot pin {:.1f} MiB of host memory. {}", mebibytes(bytes), kCure);
  const auto [available, total] = backend_.memory();
  fail<Error>(
      "{} has too little memory: {:.1f} MiB are needed, and {:.1f} of {:.0f} MiB are free. {}",
      to_string(device_), mebibytes(bytes), mebibytes(available), mebibytes(total), kCure);
}

void BlockPool::give_back(Block block) noexcept {
  std::list<Block> surplus;
  {
    const std::scoped_lock lock(mutex_);
    block.idle_since = ++returns_;
    idle_bytes_ += block.capacity;
    idle_.push_back(std::move(block));
    surplus = take_surplus();
  }
  free(std::move(surplus));
}

std::list<Block> BlockPool::take_surplus() {
  const std::size_t limit = reuses_ ? kIdleBytes : 0;
  const auto is_old = [&](const Block& block) { return returns_ - block.idle_since > kPatience; };
  std::list<Block> surplus;
  if (idle_bytes_ <= limit && !is_old(idle_.front())) return surplus;
  // A block that a consumer still reads is not idle: freeing it would wait for that consumer.
  std::size_t kept = 0;
  for (auto next = idle_.end(); next != idle_.begin();) {
    const auto block = std::prev(next);
    const bool is_free = block->poll() == passed;
    if (is_free && (kept + block->capacity > limit || is_old(*block))) {
      idle_bytes_ -= block->capacity;
      surplus.splice(surplus.end(), idle_, block);
    } else {
      if (is_free) kept += block->capacity;
      next = block;
    }
  }
  return surplus;
}

void BlockPool::free(std::list<Block> blocks) noexcept {
  for (Block& block : blocks) {
    if (block.poll() == unrecorded) {
      const std::scoped_lock lock(mutex_);
      idle_bytes_ += block.capacity;
      idle_.push_back(std::move(block));
      continue;
    }
    try {
      for (const auto& fence : block.fences) fence->wait();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a GPU that has failed runs nothing.
    }
    backend_.free(block.place, block.memory);
  }
}

}  // namespace feedline::gpu
