// Device and pinned memory, and copies between them.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <vector>

#include "control.h"
#include "state.h"

namespace feedline::fake_cuda {
namespace {

constexpr int kPinned = -1;
constexpr std::size_t kAlignment = 256;
constexpr std::byte kUnwritten{0xCD};
constexpr std::size_t kMostPoisoned = 64 << 10;

/// It ends just before a page that faults. What alignment leaves between them is checked later.
struct Block {
  bool holds(const std::byte* memory, std::size_t count) const {
    return memory >= data.data() && memory + count <= data.data() + data.size();
  }
  std::span<std::byte> slack() const { return {data.end(), pages.end()}; }

  int gpu;
  std::span<std::byte> data;
  std::span<std::byte> pages;
};

struct Memory {
  std::map<const std::byte*, Block> blocks;
  std::size_t used = 0;
  std::size_t limit = std::size_t{8} << 30;
};

Memory& all_memory() {
  static auto* const only = new Memory;
  return *only;
}

std::size_t round_up(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

const char* kind_of(int gpu) { return gpu == kPinned ? "pinned block" : "device block"; }

/// Null for pageable memory, and for what has been freed.
const Block* block_at(const void* memory) {
  const auto* address = static_cast<const std::byte*>(memory);
  const auto after = all_memory().blocks.upper_bound(address);
  if (after == all_memory().blocks.begin()) return nullptr;
  const Block& block = std::prev(after)->second;
  return block.holds(address, 0) ? &block : nullptr;
}

cudaError_t allocate(const Call& call, int gpu, void** memory, std::size_t bytes) {
  call.is_unsafe_in_capture();
  if (call.fails() || all_memory().used + bytes > all_memory().limit)
    return cudaErrorMemoryAllocation;
  *memory = allocate_on(gpu, bytes);
  return cudaSuccess;
}

/// It may wait for the GPU, but is not bound to. So work that still uses the block will fail.
cudaError_t release(const Call& call, bool is_pinned, void* memory) {
  call.is_unsafe_in_capture();
  const Block* block = block_at(memory);
  rule(block != nullptr && block->data.data() == memory && (block->gpu == kPinned) == is_pinned,
       "what is freed was not allocated in that way");
  call.require_gpu(is_pinned ? current_gpu() : block->gpu);
  free_on_gpu(memory);
  return call.fails() ? cudaErrorLaunchFailure : cudaSuccess;
}

void copy_now(int gpu, void* to, const void* from, std::size_t bytes, bool is_to_pageable,
              bool is_from_pageable) {
  Access access(gpu);
  for (const auto& [side, is_pageable] :
       {std::pair<const void*, bool>(to, is_to_pageable), {from, is_from_pageable}}) {
    if (is_pageable) continue;
    const Block* block = block_at(side);
    rule(block != nullptr && block->holds(static_cast<const std::byte*>(side), bytes),
         "a copy reaches outside its block, or the block was freed before it ran");
    if (block->gpu != kPinned) access.open(side, bytes);
  }
  std::memcpy(to, from, bytes);
}

}  // namespace

std::byte* allocate_on(int gpu, std::size_t bytes) {
  const std::size_t page = getpagesize();
  const std::size_t usable = round_up(bytes, page);
  const std::span pages(static_cast<std::byte*>(mmap(nullptr, usable + page, PROT_NONE,
                                                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)),
                        usable);
  const Block block{gpu, pages.last(round_up(bytes, kAlignment)).first(bytes), pages};
  mprotect(pages.data(), usable, PROT_READ | PROT_WRITE);
  std::ranges::fill(block.data.first(std::min(bytes, kMostPoisoned)), kUnwritten);
  std::ranges::fill(block.slack(), kUnwritten);
  if (gpu != kPinned) mprotect(pages.data(), usable, PROT_NONE);
  all_memory().blocks.emplace(block.data.data(), block);
  all_memory().used += bytes;
  ++object_counts()[kind_of(gpu)];
  return block.data.data();
}

void free_on_gpu(const void* memory) {
  const Block block = all_memory().blocks.extract(static_cast<const std::byte*>(memory)).mapped();
  mprotect(block.pages.data(), block.pages.size(), PROT_READ);
  rule(std::ranges::count(block.slack(), kUnwritten) == std::ssize(block.slack()),
       "something wrote past the end of a block");
  // The addresses stay reserved, so that a late use of them faults.
  rule(mmap(block.pages.data(), block.pages.size() + getpagesize(), PROT_NONE,
            MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED,
       "the fake is out of address space");
  all_memory().used -= block.data.size();
  --object_counts()[kind_of(block.gpu)];
}

void Access::open(const void* memory, std::size_t bytes) {
  const Block* block = block_at(memory);
  rule(block != nullptr && block->gpu == gpu_,
       "a GPU uses memory that is not its own, or that was freed");
  rule(block->holds(static_cast<const std::byte*>(memory), bytes), "a GPU reaches past a block");
  if (opened_.emplace(block->pages.data(), block->pages.size()).second)
    mprotect(block->pages.data(), block->pages.size(), PROT_READ | PROT_WRITE);
}

Access::~Access() {
  for (const auto& [pages, bytes] : opened_) mprotect(pages, bytes, PROT_NONE);
}

void set_memory_limit(std::size_t bytes) {
  const Lock lock;
  all_memory().limit = bytes;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  const Call call(__func__);
  return allocate(call, call.gpu(), memory, bytes);
}

cudaError_t cudaMallocHost(void** memory, std::size_t bytes) {
  const Call call(__func__);
  call.gpu();
  return allocate(call, kPinned, memory, bytes);
}

cudaError_t cudaFree(void* memory) { return release(Call(__func__), false, memory); }

cudaError_t cudaFreeHost(void* memory) { return release(Call(__func__), true, memory); }

cudaError_t cudaMemGetInfo(std::size_t* available, std::size_t* total) {
  const Call call(__func__);
  call.gpu();
  *total = all_memory().limit;
  *available = *total - all_memory().used;
  return call.fails() ? cudaErrorLaunchFailure : cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  Call call(__func__);
  const int gpu = call.gpu();
  rule(kind == cudaMemcpyDefault, "the fake knows one kind of copy");
  if (call.fails()) return cudaErrorInvalidValue;
  if (bytes == 0) return cudaSuccess;
  const bool is_to_pageable = block_at(to) == nullptr;
  const bool is_from_pageable = block_at(from) == nullptr;
  enqueue(stream, gpu, [=] { copy_now(gpu, to, from, bytes, is_to_pageable, is_from_pageable); });
  // Only pinned memory is copied while the host goes on.
  if (is_to_pageable || is_from_pageable) synchronize(stream, gpu, call);
  return cudaSuccess;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace feedline::fake_cuda
