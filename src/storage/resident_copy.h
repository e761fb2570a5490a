#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

namespace feedline::storage {

class LocalFile;

/// A small file's bytes in memory, for records that cost less to copy than to ask the kernel for.
/// Each block is read when it is first wanted. Thread-safe, and nobody ever waits.
class ResidentCopy {
 public:
  /// For all the copies of a process together.
  static constexpr std::int64_t kBudgetBytes = std::int64_t{256} << 20;

  ResidentCopy() = default;
  ResidentCopy(const ResidentCopy&) = delete;
  ResidentCopy& operator=(const ResidentCopy&) = delete;
  ~ResidentCopy();

  /// Takes room for a file of `size` bytes, unless it has already. False if the budget lacks it.
  bool reserve(std::int64_t size);
  /// After `reserve`, and always for the same bytes. Empty while another thread reads those blocks.
  std::span<std::byte> find(const LocalFile& file, std::int64_t offset, std::int64_t count) const;

 private:
  struct Blocks;

  std::atomic<Blocks*> blocks_ = nullptr;
};

}  // namespace feedline::storage
