#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "storage/cache/chunk_cache.h"

namespace feedline::table {

/// The chunks that a cursor is using, which stay even if the cache evicts them. For one thread.
class HeldChunks {
 public:
  /// As `ChunkCache::get`. The result lives until the second `release_unused` from now.
  template <class Decode, class T = std::invoke_result_t<Decode>>
  const T& get(std::uint64_t key, const Decode& decode) {
    if (const auto found = std::ranges::find(held_, key, &Held::key); found != held_.end()) {
      found->is_used = true;
      return static_cast<const T&>(*found->chunk);
    }
    std::shared_ptr<const T> chunk = storage::ChunkCache::get(key, [&] {
      T made = decode();
      if (made.bytes() >= kCostlyBytes) decoded_.push_back(key);
      return made;
    });
    const T& result = *chunk;
    held_.reserve(kUsualCount);
    held_.push_back({key, std::move(chunk)});
    return result;
  }

  /// Lets go of those that nobody asked for since the last call.
  void release_unused() {
    std::erase_if(held_, [](const Held& held) { return !held.is_used; });
    for (Held& held : held_) held.is_used = false;
  }

  /// The keys of the costly chunks that the cache lacked since the last call.
  std::vector<std::uint64_t> take_misses() { return std::exchange(decoded_, {}); }

 private:
  static constexpr std::int64_t kCostlyBytes = 32 << 10;
  static constexpr std::size_t kUsualCount = 8;

  struct Held {
    std::uint64_t key;
    std::shared_ptr<const storage::Chunk> chunk;
    bool is_used = true;
  };

  std::vector<Held> held_;
  std::vector<std::uint64_t> decoded_;
};

}  // namespace feedline::table
