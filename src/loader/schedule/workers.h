#pragma once

#include <sys/types.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include "loader/batch/job.h"

namespace feedline {

/// The threads that fill jobs. They all work on the oldest job, in runs of rows, so that the batch
/// needed next is done first. `stop` and `stats` are thread-safe; the rest is for the consumer.
class Workers {
 public:
  using Clock = std::chrono::steady_clock;

  /// Each thread first calls `on_start`, unless that is empty.
  Workers(int threads, std::function<void()> on_start);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  /// Starts the threads, if this is the first job.
  void submit(std::shared_ptr<Job> job);
  /// The oldest job, once it is finished. Null at the deadline, or after `stop`.
  std::shared_ptr<Job> take(std::optional<Clock::time_point> deadline);
  /// Waits as `take` does, and leaves the job.
  void wait(std::optional<Clock::time_point> deadline);
  void cancel_all();

  void stop();
  bool is_stopped() const { return stopped_; }
  /// Stops, and waits for the threads. Those that are still busy at the deadline are let go.
  void join(std::optional<Clock::time_point> deadline);

  /// Whether the threads were started before a fork, and so do not exist in this process.
  bool are_in_parent() const;
  LoaderStats stats() const;

 private:
  class Queue;

  int thread_count_;
  std::function<void()> on_start_;
  std::shared_ptr<Queue> queue_;
  std::vector<std::thread> threads_;
  std::atomic<pid_t> process_ = 0;
  std::atomic<bool> stopped_ = false;
};

}  // namespace feedline
