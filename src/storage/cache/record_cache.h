#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "storage/local/handle_pool.h"

namespace feedline::storage {

/// Millions of small records, in a few files of the cache. It keeps nothing of them in memory and
/// takes no lock, so threads, forks and other processes see a record at once. A record may be lost,
/// to a race or a failing disk, but is never misread.
class RecordCache {
 public:
  /// What a record takes beyond its own bytes.
  static constexpr std::int64_t kOverheadBytes = 88;

  /// Its files carry `name`, and together stay within `limit` bytes.
  RecordCache(const std::string& folder, std::string_view name, std::int64_t limit);

  /// False without a folder or without room, and on a network's file system, where a small read
  /// costs more than a record saves.
  bool is_on() const { return file_limit_ > 0; }

  /// Fills `out` with the record of that key and size. If there is none, or it is damaged, `out`
  /// gets zeros and the result is false. Keys must be well mixed.
  bool get(std::uint64_t key, std::span<std::byte> out) const;
  /// Adds a record or replaces it, if it can.
  void put(std::uint64_t key, std::span<const std::byte> bytes) const;

 private:
  // Writes to one file take turns in the kernel.
  static constexpr int kFiles = 4;

  template <class Use>
  auto with_file(std::uint64_t key, const Use& use) const;

  std::string stem_;
  std::int64_t file_limit_;
  std::array<HandlePool, kFiles> handles_;
};

}  // namespace feedline::storage
