#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

#include "core/progress.h"

namespace feedline {

/// The end of a run, to be compared with before each item. It drops to the run's beginning when the
/// user interrupts, since the items that are left may be far slower than those before them.
class RunEnd {
 public:
  RunEnd(std::int64_t begin, std::int64_t end, const std::atomic<bool>& interrupted)
      : begin_(begin), end_(end), interrupted_(&interrupted) {}

  // NOLINTNEXTLINE(google-explicit-constructor): it stands for a number.
  operator std::int64_t() const {
    return interrupted_->load(std::memory_order_relaxed) ? begin_ : end_;
  }

 private:
  std::int64_t begin_;
  std::int64_t end_;
  const std::atomic<bool>* interrupted_;
};

/// Calls `work(begin, end)` on runs that cover [0, count), from up to `threads` threads, while the
/// caller polls `progress`. Rethrows the error of the earliest run that failed.
void parallel_runs(std::int64_t count, int threads, Progress& progress,
                   const std::function<void(std::int64_t begin, RunEnd end)>& work);

/// The threads for work that mostly waits on storage, where latency counts more than CPUs.
int storage_threads();

}  // namespace feedline
