#include "storage/resident_copy.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "core/buffer_pool.h"
#include "storage/local/file.h"

namespace feedline::storage {
namespace {

constexpr std::int64_t kResidentBlockBytes = std::int64_t{64} << 10;

std::atomic<std::int64_t> reserved_bytes = 0;

}  // namespace

struct ResidentCopy::Blocks {
  enum class State : std::uint8_t { absent, loading, present };

  explicit Blocks(std::int64_t bytes)
      : size(bytes),
        states((bytes / kResidentBlockBytes) + 1),
        memory(BufferPool::shared().acquire(bytes)) {
    reserved_bytes += size;
  }
  Blocks(const Blocks&) = delete;
  Blocks& operator=(const Blocks&) = delete;
  ~Blocks() { reserved_bytes -= size; }

  std::span<std::byte> bytes() const {
    return {static_cast<std::byte*>(memory.get()), static_cast<std::size_t>(size)};
  }

  /// A block whose read fails stays loading, and is left to ordinary reads.
  bool load(const LocalFile& file, std::int64_t block) {
    State state = states[block].load(std::memory_order_acquire);
    if (state != State::absent || !states[block].compare_exchange_strong(state, State::loading))
      return state == State::present;
    const std::int64_t offset = block * kResidentBlockBytes;
    file.read(offset, bytes().subspan(offset, std::min(kResidentBlockBytes, size - offset)));
    states[block].store(State::present, std::memory_order_release);
    return true;
  }

  std::int64_t size;
  std::vector<std::atomic<State>> states;
  std::shared_ptr<void> memory;
};

ResidentCopy::~ResidentCopy() { delete blocks_.load(); }

bool ResidentCopy::reserve(std::int64_t size) {
  Blocks* known = blocks_.load(std::memory_order_acquire);
  if (known != nullptr) return true;
  if (size > kBudgetBytes - reserved_bytes) return false;
  auto fresh = std::make_unique<Blocks>(size);
  if (reserved_bytes > kBudgetBytes) return false;
  return !blocks_.compare_exchange_strong(known, fresh.get()) || fresh.release() != nullptr;
}

std::span<std::byte> ResidentCopy::find(const LocalFile& file, std::int64_t offset,
                                        std::int64_t count) const {
  Blocks& blocks = *blocks_.load(std::memory_order_acquire);
  for (std::int64_t block = offset / kResidentBlockBytes;
       block * kResidentBlockBytes < offset + count; ++block) {
    if (!blocks.load(file, block)) return {};
  }
  return blocks.bytes().subspan(offset, count);
}

}  // namespace feedline::storage
