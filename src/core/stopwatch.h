#pragma once

#include <chrono>

namespace feedline {

/// Adds its own lifetime to a total, unless that is null.
class Stopwatch {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Stopwatch(Clock::duration* total)
      : total_(total), started_(total != nullptr ? Clock::now() : Clock::time_point()) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch() {
    if (total_ != nullptr) *total_ += Clock::now() - started_;
  }

 private:
  Clock::duration* total_;
  Clock::time_point started_;
};

}  // namespace feedline
