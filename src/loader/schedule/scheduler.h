#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <optional>

#include "loader/schedule/prefetcher.h"
#include "loader/schedule/workers.h"

namespace feedline {

/// Keeps the workers supplied with the batches that follow the one asked for, also those of the
/// next epoch. For the consumer's thread, on which samplers therefore run.
class Scheduler {
 public:
  /// `options` and `workers` must outlive it.
  Scheduler(const Dataset& dataset, const LoaderOptions& options, Workers& workers);

  const BatchSpec& spec() const { return *spec_; }
  const std::shared_ptr<const EpochPlan>& plan(const Place& start);

  /// The finished job of a step, or null at the deadline. Work on other steps is thrown away unless
  /// they follow this one.
  std::shared_ptr<Job> take(const Place& start, std::int64_t step,
                            std::optional<Workers::Clock::time_point> deadline);
  /// After `take` has met its deadline: waits for that job. `plan` may be called meanwhile.
  void wait(std::optional<Workers::Clock::time_point> deadline);
  /// For storage, before the workers could begin. Thread-safe.
  double waited_seconds() const { return waited_seconds_; }
  /// Stops reading ahead, and frees what was read.
  void close() { prefetcher_.reset(); }

 private:
  struct Step {
    std::shared_ptr<const EpochPlan> plan;
    std::int64_t number;
  };

  std::size_t depth() const;
  void restart_at(const Step& first);
  /// False at the deadline, or once the workers are stopped.
  bool wait_for_prefetcher(std::optional<Workers::Clock::time_point> deadline);
  void submit_more();
  /// Moves `next_` into the following epoch, if it is at the end of its own. False if there is
  /// none.
  bool has_next();
  void plan_next_epoch();
  /// Null if it has no steps, or cannot be made: that shows when the epoch is reached.
  std::shared_ptr<const EpochPlan> try_plan(const Place& start);

  const LoaderOptions& options_;
  Workers& workers_;
  std::shared_ptr<const BatchSpec> spec_;
  std::shared_ptr<const EpochPlan> current_;
  std::optional<Place> unplannable_;
  std::deque<Step> submitted_;
  /// The step after those, which may be one past its epoch's end.
  Step next_{};
  /// The epoch after that of `next_`, if it has been planned.
  std::shared_ptr<const EpochPlan> following_;
  std::unique_ptr<Prefetcher> prefetcher_;
  std::atomic<double> waited_seconds_ = 0;
  std::optional<std::size_t> batch_bytes_;
};

}  // namespace feedline
