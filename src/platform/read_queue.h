#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace feedline::platform {

/// Makes many reads in one system call. A read whose bytes are not in the page cache fails, and
/// does not wait. For one thread.
class ReadQueue {
 public:
  struct Read {
    std::int64_t offset;
    std::span<std::byte> out;
    /// Whether all of `out` has been filled.
    bool has_succeeded = false;
  };

  /// Null if the library was built without io_uring, or the system forbids it.
  static std::unique_ptr<ReadQueue> open(unsigned capacity);

  ReadQueue() = default;
  ReadQueue(const ReadQueue&) = delete;
  ReadQueue& operator=(const ReadQueue&) = delete;
  virtual ~ReadQueue() = default;

  /// There must be room. The descriptor and `read` must last until `submit` returns.
  virtual void add(int descriptor, Read& read) = 0;
  /// Makes the reads and empties the queue. False if the queue turns out not to work here, after
  /// which it must not be used again.
  virtual bool submit() = 0;
};

}  // namespace feedline::platform
