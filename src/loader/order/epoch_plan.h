#pragma once

#include <feedline/loader.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "core/permutation.h"
#include "loader/order/block_order.h"

namespace feedline {

/// Where a run through an epoch begins.
struct Place {
  std::uint64_t seed = 0;
  std::int64_t epoch = 0;
  /// What all ranks together have behind them: samples, or batches under a batch sampler.
  std::int64_t done = 0;

  Place next_epoch() const { return {seed, epoch + 1, 0}; }
  bool operator==(const Place&) const = default;
};

/// One row of a batch.
struct Draw {
  std::int64_t index;
  Context context;
  bool valid;
};

/// Which sample goes into each row of each of one rank's steps, from a place to its epoch's end.
/// Immutable.
class EpochPlan {
 public:
  /// Calls the sampler, if there is one.
  EpochPlan(const LoaderOptions& options, std::int64_t dataset_size, const Place& start,
            const std::vector<std::int64_t>& chunk_starts = {});
  EpochPlan(const LoaderOptions& options, const Reader& dataset, const Place& start);

  const Place& start() const { return start_; }
  std::int64_t steps() const { return steps_for(total_ - start_.done); }
  std::int64_t steps_of_whole_epoch() const { return steps_for(total_); }
  std::int64_t steps_before_start() const { return (start_.done + per_step_ - 1) / per_step_; }
  /// Where a run stands once it has taken `steps` steps.
  Place after(std::int64_t steps) const;
  /// The same, but still in this epoch if no step is left.
  Place skipping(std::int64_t steps) const;

  std::int64_t rows(std::int64_t step) const;
  Draw draw(std::int64_t step, std::int64_t row) const;
  /// The rank's rows from `draw` on that are best read together with it, that one included.
  std::int64_t left_in_window(const Draw& draw) const {
    return blocks_ ? blocks_->left_in_window(draw.context.position) : 1;
  }

  /// Identifies what a sampler drew, or the chunks that the order follows.
  std::uint64_t drawn_hash() const;

 private:
  void take_batches(const std::vector<Indices>& batches);
  std::int64_t sample_at(std::int64_t position) const;
  std::int64_t steps_for(std::int64_t remaining) const;
  /// This rank's first position in a step, or its batch's number.
  std::int64_t first_of(std::int64_t step) const;
  /// How many of a step's rows are real.
  std::int64_t real_rows(std::int64_t step) const;

  Place start_;
  std::int64_t rank_;
  std::int64_t world_size_;
  LastBatch last_batch_;
  std::optional<std::int64_t> full_batch_;
  /// Both count as Place::done does.
  std::int64_t total_;
  std::int64_t per_step_;

  // The order: one of these three, or else that of the dataset.
  std::optional<Permutation> permutation_;
  std::optional<BlockOrder> blocks_;
  std::optional<Indices> drawn_;
  std::uint64_t chunks_hash_ = 0;
  /// Under a batch sampler: where each batch starts in `drawn_`, and where the last ends.
  std::vector<std::int64_t> batch_starts_;
};

}  // namespace feedline
