#pragma once

#include <unistd.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "storage/cache/cache_entry.h"
#include "storage/local/handle_pool.h"

namespace feedline::storage {

/// An entry that stays in the cache for as long as this lives. A process may hold more of them than
/// it may have open files. Thread-safe.
class HeldEntry {
 public:
  /// As `cached`. Without a key the entry is private, and is removed when this is destroyed.
  static std::unique_ptr<const HeldEntry> of(std::optional<std::uint64_t> key,
                                             const std::function<void(CacheWriter&)>& build);

  HeldEntry(std::shared_ptr<const CacheEntry> entry, bool is_private);
  HeldEntry(const HeldEntry&) = delete;
  HeldEntry& operator=(const HeldEntry&) = delete;
  ~HeldEntry();

  std::int64_t size() const { return size_; }
  /// False if the entry is damaged or gone, in which case the caller goes back to the source.
  [[nodiscard]] bool read(std::int64_t offset, std::span<std::byte> out) const;

 private:
  std::shared_ptr<const CacheEntry> reopen() const;

  std::string path_;
  std::uint64_t key_;
  std::int64_t size_;
  bool is_private_;
  pid_t process_ = getpid();

  /// The first few of a process stay open, so that a private one needs no name, and vanishes even
  /// if the process is killed. The others are pinned, and opened when they are read.
  std::shared_ptr<const CacheEntry> open_entry_;
  std::shared_ptr<const void> pin_;
  std::uint64_t inode_ = 0;
  HandlePool handles_;
};

}  // namespace feedline::storage
