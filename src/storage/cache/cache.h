#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "storage/cache/cache_entry.h"

namespace feedline::storage {

/// The cache's entry for `key`, which must cover everything that the contents depend on. If there
/// is none, one process runs `build` while the others wait.
///
/// Null if the cache cannot be written: the caller then does without. Errors of `build`'s own pass
/// through. An entry is never evicted while it is open or pinned.
std::shared_ptr<const CacheEntry> cached(std::uint64_t key,
                                         const std::function<void(CacheWriter&)>& build);

/// The same for an entry that nobody else can find. The caller removes its file when done with it.
std::shared_ptr<const CacheEntry> new_private_entry(const std::function<void(CacheWriter&)>& build);

/// Made if need be; empty if there is none to be had.
std::string cache_folder();

/// The entry for `key` if there is one, and otherwise null.
std::shared_ptr<const CacheEntry> find_cached(std::uint64_t key);

}  // namespace feedline::storage
