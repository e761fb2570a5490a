#pragma once

#include <sys/types.h>

#include <chrono>
#include <memory>
#include <thread>

#include "loader/order/epoch_plan.h"

namespace feedline {

/// A thread that goes ahead of the workers, and asks storage for what they will read. On local
/// files that are in memory it only probes now and then. For the consumer's thread.
class Prefetcher {
 public:
  using Clock = std::chrono::steady_clock;

  Prefetcher(std::shared_ptr<const Reader> reader, std::shared_ptr<const EpochPlan> plan,
             std::int64_t step);
  Prefetcher(const Prefetcher&) = delete;
  Prefetcher& operator=(const Prefetcher&) = delete;
  /// Leaves the thread behind if it is waiting for storage.
  ~Prefetcher();

  /// Whether it started before a fork, and so does not exist in this process.
  bool is_in_parent() const;

  /// The epoch that follows those that it knows.
  void append(std::shared_ptr<const EpochPlan> plan);
  bool wants_next_epoch() const;

  /// How many of the coming steps may be begun. A worker that got to remote bytes before the
  /// prefetcher would fetch them one sample at a time.
  std::int64_t clear_steps() const;
  /// False if there still is none at the deadline.
  bool wait_for_clear_step(Clock::time_point deadline) const;
  /// A step has been handed out, and the workers have `begun` more.
  void note_taken(std::int64_t begun);

 private:
  class State;

  std::shared_ptr<State> state_;
  pid_t process_;
  std::unique_ptr<std::thread> thread_;
};

}  // namespace feedline
