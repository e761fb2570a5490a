#include "core/buffer_pool.h"

#include <feedline/config.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <new>

#include "core/fork.h"
#include "platform/memory.h"

// Only GCC defines the first.
#if defined(__SANITIZE_ADDRESS__) || defined(FEEDLINE_FUZZING)
#include <sanitizer/asan_interface.h>
#endif

namespace feedline {
namespace {

// Below this, malloc's per-thread caches are faster than any lock.
constexpr std::size_t kSmallestPooled = std::size_t{32} << 10;
// From here on, huge pages save many faults and waste little.
constexpr std::size_t kSmallestHuge = std::size_t{64} << 20;
constexpr std::size_t kSharedIdleBytesPerCpu = std::size_t{8} << 20;
// A buffer that is passed over while this many others come back is of a size that is rarely needed.
constexpr std::size_t kPatience = 1000;

/// Rounds up by a quarter at most, so that images of similar sizes share buffers.
std::size_t capacity_for(std::size_t bytes) {
  const std::size_t step = std::bit_floor(bytes) / 4;
  return (bytes + step - 1) / step * step;
}

/// Lets the address sanitizer see overruns and stale pointers within recycled memory.
void mark_usable([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t usable,
                 [[maybe_unused]] std::size_t capacity) {
#ifdef ASAN_POISON_MEMORY_REGION
  ASAN_POISON_MEMORY_REGION(memory, capacity);
  ASAN_UNPOISON_MEMORY_REGION(memory, usable);
#endif
}

// Pages are mapped directly, because malloc may keep a freed giant for good.
void* map_pages(std::size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  if (bytes >= kSmallestHuge) platform::prefer_huge_pages(memory, bytes);
  return memory;
}

void unmap_pages(void* memory, std::size_t bytes) {
  mark_usable(memory, bytes, bytes);
  munmap(memory, bytes);
}

}  // namespace

std::shared_ptr<void> allocate_aligned(std::size_t bytes) {
  // Aligning by hand keeps to malloc's fast path, which memalign leaves.
  std::size_t room = bytes + BufferPool::kAlignment;
  auto block = std::make_shared_for_overwrite<std::byte[]>(room);
  void* memory = block.get();
  std::align(BufferPool::kAlignment, bytes, memory, room);
  return {std::move(block), memory};
}

BufferPool::~BufferPool() {
  for (const Block& block : idle_) unmap_pages(block.memory, block.capacity);
}

BufferPool& BufferPool::shared() {
  // Never destroyed: workers may still be running while the process exits.
  static const auto* const pool = new std::shared_ptr<BufferPool>(
      std::make_shared<BufferPool>(kSharedIdleBytesPerCpu * std::max(4, usable_cpus())));
  return **pool;
}

std::shared_ptr<void> BufferPool::acquire(std::size_t bytes) {
  if (bytes < kSmallestPooled) return allocate_aligned(bytes);
  Block block = reuse(bytes);
  if (block.memory == nullptr) block = {map_pages(capacity_for(bytes)), capacity_for(bytes)};
  mark_usable(block.memory, bytes, block.capacity);
  return {block.memory, [block, home = weak_from_this()](void* /*memory*/) {
            if (const auto pool = home.lock()) {
              pool->release(block);
            } else {
              unmap_pages(block.memory, block.capacity);
            }
          }};
}

BufferPool::Block BufferPool::reuse(std::size_t bytes) {
  const std::scoped_lock lock(fork_safe_mutex<BufferPool>());
  // The newest that fits is the likeliest to be in the processor's cache.
  const auto found = std::find_if(idle_.rbegin(), idle_.rend(), [&](const Block& block) {
    return block.capacity >= bytes && block.capacity / 2 <= bytes;
  });
  if (found == idle_.rend()) return {nullptr, 0};
  const Block block = *found;
  idle_.erase(std::next(found).base());
  idle_bytes_ -= block.capacity;
  return block;
}

void BufferPool::release(Block block) {
  mark_usable(block.memory, 0, block.capacity);
  std::vector<Block> surplus;
  {
    const std::scoped_lock lock(fork_safe_mutex<BufferPool>());
    block.idle_since = ++releases_;
    // One that could never stay goes first, so that it does not push the others out.
    idle_.insert(block.capacity > idle_limit_ ? idle_.begin() : idle_.end(), block);
    idle_bytes_ += block.capacity;
    auto kept = idle_.begin();
    while (kept != idle_.end() &&
           (idle_bytes_ > idle_limit_ || releases_ - kept->idle_since > kPatience)) {
      idle_bytes_ -= kept++->capacity;
    }
    surplus.assign(idle_.begin(), kept);
    idle_.erase(idle_.begin(), kept);
  }
  for (const Block& old : surplus) unmap_pages(old.memory, old.capacity);
}

void BufferPool::set_idle_limit(std::size_t bytes) {
  const std::scoped_lock lock(fork_safe_mutex<BufferPool>());
  idle_limit_ = bytes;
}

std::size_t BufferPool::idle_bytes() const {
  const std::scoped_lock lock(fork_safe_mutex<BufferPool>());
  return idle_bytes_;
}

}  // namespace feedline
