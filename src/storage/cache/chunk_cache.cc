#include "storage/cache/chunk_cache.h"

#include <pthread.h>

#include <array>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "core/settings.h"

namespace feedline::storage {
namespace {

// Counted for each chunk, so that tiny ones are bounded too.
constexpr std::int64_t kBookkeepingBytes = 256;

struct CachedChunk {
  /// Null while it is being decoded.
  std::shared_ptr<const Chunk> chunk;
  bool was_used = false;
};

/// Every sample looks a chunk up, so the keys are spread over many locks.
struct alignas(64) Stripe {
  std::mutex mutex;
  std::condition_variable decoded;
  std::unordered_map<std::uint64_t, CachedChunk> chunks;
};

class ChunkTable {
 public:
  static ChunkTable& shared() {
    // A child lacks the threads that held locks or were decoding, so it abandons the table.
    static auto* table = new ChunkTable;
    [[maybe_unused]] static const int registered =
        pthread_atfork(nullptr, nullptr, [] { table = new ChunkTable; });
    return *table;
  }

  Stripe& stripe_for(std::uint64_t key) { return stripes_[key % stripes_.size()]; }

  /// Counts a new chunk, and evicts by the clock algorithm. The newest stays, however large it is.
  void admit(std::uint64_t key, std::int64_t bytes) {
    const std::scoped_lock lock(mutex_);
    bytes_ += bytes + kBookkeepingBytes;
    while (bytes_ > chunk_cache_bytes() && !clock_.empty()) evict_or_spare_oldest();
    clock_.push_back(key);
  }

 private:
  void evict_or_spare_oldest() {
    const std::uint64_t key = clock_.front();
    clock_.pop_front();
    Stripe& stripe = stripe_for(key);
    std::shared_ptr<const Chunk> evicted;  // Freed after the stripe is unlocked.
    const std::scoped_lock lock(stripe.mutex);
    CachedChunk& cached = stripe.chunks.at(key);
    if (std::exchange(cached.was_used, false)) return clock_.push_back(key);
    evicted = std::move(cached.chunk);
    stripe.chunks.erase(key);
    bytes_ -= evicted->bytes() + kBookkeepingBytes;
  }

  std::array<Stripe, 64> stripes_;
  std::mutex mutex_;
  std::deque<std::uint64_t> clock_;
  std::int64_t bytes_ = 0;
};

}  // namespace

std::shared_ptr<const Chunk> ChunkCache::look_up(std::uint64_t key) {
  Stripe& stripe = ChunkTable::shared().stripe_for(key);
  const std::scoped_lock lock(stripe.mutex);
  const auto found = stripe.chunks.find(key);
  if (found == stripe.chunks.end()) return nullptr;
  found->second.was_used = true;
  return found->second.chunk;
}

std::shared_ptr<const Chunk> ChunkCache::insert(
    std::uint64_t key, const std::function<std::shared_ptr<const Chunk>()>& decode) {
  ChunkTable& table = ChunkTable::shared();
  Stripe& stripe = table.stripe_for(key);
  std::unique_lock lock(stripe.mutex);
  while (!stripe.chunks.try_emplace(key).second) {
    if (const auto& ready = stripe.chunks.at(key).chunk) return ready;
    stripe.decoded.wait(lock);
  }
  lock.unlock();

  std::shared_ptr<const Chunk> chunk;
  try {
    chunk = decode();
  } catch (...) {
    lock.lock();
    stripe.chunks.erase(key);
    stripe.decoded.notify_all();
    throw;
  }
  lock.lock();
  stripe.chunks.at(key).chunk = chunk;
  lock.unlock();
  stripe.decoded.notify_all();
  table.admit(key, chunk->bytes());
  return chunk;
}

}  // namespace feedline::storage
