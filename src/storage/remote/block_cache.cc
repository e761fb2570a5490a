#include "storage/remote/block_cache.h"

#include <algorithm>
#include <vector>

#include "core/fork.h"
#include "core/hash.h"
#include "storage/cache/cache.h"
#include "storage/local/handle_pool.h"

namespace feedline::storage {
namespace {

constexpr std::size_t kMostOpenBlocks = 128;

struct OpenBlock {
  std::uint64_t key = 0;
  std::shared_ptr<const CacheEntry> entry;
};

std::uint64_t key_for(std::uint64_t object, std::int64_t offset) {
  return Hash().add("block").add(object).add(offset / kCachedBlockBytes).value();
}

/// Opening an entry costs many times more than reading a small record, so some are kept open.
std::shared_ptr<const CacheEntry> open_block(std::uint64_t key, bool anew) {
  static auto* const open = new std::vector<OpenBlock>(
      std::clamp<std::size_t>(open_file_limit() / 2, 1, kMostOpenBlocks));
  OpenBlock& place = (*open)[key % open->size()];
  if (const std::scoped_lock lock(fork_safe_mutex<OpenBlock>());
      !anew && place.key == key && place.entry)
    return place.entry;
  OpenBlock fresh{key, find_cached(key)};
  const std::scoped_lock lock(fork_safe_mutex<OpenBlock>());
  if (fresh.entry || place.key == key) std::swap(place, fresh);
  return place.key == key ? place.entry : nullptr;
}

}  // namespace

bool has_block(std::uint64_t object, std::int64_t offset) {
  return open_block(key_for(object, offset), false) != nullptr;
}

bool read_from_block(std::uint64_t object, std::int64_t offset, std::span<std::byte> out) {
  const std::uint64_t key = key_for(object, offset);
  const std::shared_ptr<const CacheEntry> entry = open_block(key, false);
  if (!entry) return false;
  if (entry->read(offset % kCachedBlockBytes, out)) return true;
  open_block(key, true);
  return false;
}

void store_block(std::uint64_t object, std::int64_t offset, std::span<const std::byte> block) {
  cached(key_for(object, offset), [&](CacheWriter& writer) { writer.append(block); });
}

}  // namespace feedline::storage
