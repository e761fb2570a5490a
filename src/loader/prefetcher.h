#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "loader/workers.h"

namespace feedline {

/// Keeps the workers supplied with the batches that follow the one asked for, also those of the
/// next epoch. For the consumer's thread, on which samplers therefore run.
class Prefetcher {
 public:
  /// `options` and `workers` must outlive it.
  Prefetcher(const Dataset& dataset, const LoaderOptions& options, Workers& workers);

  const std::shared_ptr<const EpochPlan>& plan(const Place& start);

  /// The finished job of a step, or null at the deadline. Work on other steps is thrown away unless
  /// they follow this one.
  std::shared_ptr<Job> take(const Place& start, std::int64_t step,
                            std::optional<Workers::Clock::time_point> deadline);

 private:
  struct Step {
    std::shared_ptr<const EpochPlan> plan;
    std::int64_t number;
  };

  std::size_t depth() const;
  void submit(Step step);
  void top_up(Step last);
  /// Null if it has no steps, or cannot be made: that shows when the epoch is reached.
  std::shared_ptr<const EpochPlan> try_plan(const Place& start);

  const LoaderOptions& options_;
  Workers& workers_;
  std::shared_ptr<const BatchRecipe> recipe_;
  std::shared_ptr<const EpochPlan> current_;
  std::optional<Place> unplannable_;
  std::deque<Step> submitted_;
  std::optional<std::size_t> batch_bytes_;
};

}  // namespace feedline
