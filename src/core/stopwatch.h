#pragma once

#include <chrono>

namespace feedline {

/// Adds its own lifetime to a total.
class Stopwatch {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Stopwatch(Clock::duration& total) : total_(total) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch() { total_ += Clock::now() - started_; }

 private:
  Clock::duration& total_;
  Clock::time_point started_ = Clock::now();
};

/// The time that this thread has spent in ops and mapped functions, for a loader's statistics.
inline thread_local Stopwatch::Clock::duration time_in_transforms{};

}  // namespace feedline
