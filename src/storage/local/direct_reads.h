#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "core/arena.h"

namespace feedline::storage {

class LocalFile;

/// Bytes of local files that were read past the page cache. While it lives, ordinary reads of the
/// same version of a file find them. A disk fills huge pages much faster than the page cache's
/// scattered ones, and nothing has to be evicted. Thread-safe.
class DirectReads {
 public:
  static constexpr std::int64_t kLongestPiece = std::int64_t{1} << 20;

  /// `pool` must outlive the calls to `read`.
  explicit DirectReads(BufferPool& pool) : arena_(pool, 8 * kLongestPiece) {}
  DirectReads(const DirectReads&) = delete;
  DirectReads& operator=(const DirectReads&) = delete;
  ~DirectReads();

  /// Waits for the disk. False if the file system has no such reads, or one has failed.
  bool read(const LocalFile& file, std::int64_t offset, std::int64_t size);

  /// Fills as much of the front of `out` as has been read in one piece, and returns how much.
  static std::int64_t serve(int descriptor, std::int64_t offset, std::span<std::byte> out);

 private:
  std::shared_ptr<std::byte> allocate(std::int64_t bytes);

  std::mutex arena_mutex_;
  Arena arena_;
  std::vector<std::pair<std::uint64_t, std::int64_t>> places_;  // The keys of its pieces.
};

}  // namespace feedline::storage
