#pragma once

#include <cstdint>
#include <functional>

#include "core/progress.h"

namespace feedline {

/// Calls `work(begin, end)` on runs that cover [0, count), from up to `threads` threads, while the
/// caller polls `progress`. Rethrows the error of the earliest run that failed.
void parallel_runs(std::int64_t count, int threads, Progress& progress,
                   const std::function<void(std::int64_t begin, std::int64_t end)>& work);

/// The threads for work that mostly waits on storage, where latency counts more than CPUs.
int storage_threads();

}  // namespace feedline
