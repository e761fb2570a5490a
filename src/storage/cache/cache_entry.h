#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <span>
#include <vector>

#include "storage/local/file.h"

namespace feedline::storage {

// An entry is a run of 4 KiB blocks. Each ends in a checksum over its bytes, its number and the
// entry's key, so that a damaged, moved or foreign block is noticed. The last holds the length,
// and has a number of its own, so that no other passes for it in an entry that was cut.

/// The cache's own disk is full or failing.
class CacheWriteError : public std::exception {};

/// Writes an entry from front to back.
class CacheWriter {
 public:
  CacheWriter(int descriptor, std::uint64_t key) : descriptor_(descriptor), key_(key) {}

  void append(std::span<const std::byte> bytes);
  std::int64_t size() const { return size_; }
  void finish();

 private:
  void finish_block(std::int64_t number);
  void flush();

  int descriptor_;
  std::uint64_t key_;
  std::int64_t size_ = 0;
  std::int64_t blocks_ = 0;
  std::vector<std::byte> pending_;
};

/// Reads an entry, checking each block that it touches. Thread-safe.
class CacheEntry {
 public:
  CacheEntry(std::string path, platform::Descriptor descriptor, std::uint64_t key);

  /// False if the entry is incomplete.
  explicit operator bool() const { return size_ >= 0; }
  std::int64_t size() const { return size_; }
  const LocalFile& file() const { return file_; }
  std::uint64_t key() const { return key_; }

  /// Keeps the entry from being evicted, after it has been closed too, and takes no descriptor.
  /// Null if the system cannot do that.
  std::shared_ptr<const void> pin() const;

  /// False if the entry is damaged, in which case the caller goes back to the source. The entry is
  /// then removed, so that the next run builds it again.
  [[nodiscard]] bool read(std::int64_t offset, std::span<std::byte> out) const;

 private:
  bool read_blocks(std::int64_t offset, std::span<std::byte> out) const;

  LocalFile file_;
  std::uint64_t key_;
  std::int64_t size_ = -1;
  mutable std::atomic_flag removed_;
};

}  // namespace feedline::storage
