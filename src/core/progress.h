#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <string>

namespace feedline {

/// A step that may take long. After a second it draws a bar, if standard error is a terminal.
class Progress {
 public:
  /// A `total` of 0 is unknown: only the count is shown.
  explicit Progress(std::string label, std::int64_t total = 0);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// Thread-safe.
  void advance(std::int64_t count) { done_.fetch_add(count, std::memory_order_relaxed); }
  /// Redraws, and throws if the user interrupts. Only for the thread that started the step.
  void poll();

 private:
  using Clock = std::chrono::steady_clock;

  void draw();

  std::string label_;
  std::int64_t total_;
  std::atomic<std::int64_t> done_ = 0;
  Clock::time_point started_ = Clock::now();
  Clock::time_point polled_ = started_;
  bool drawn_ = false;
};

}  // namespace feedline
