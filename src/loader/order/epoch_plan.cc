#include "loader/order/epoch_plan.h"

#include <algorithm>

#include "core/error.h"
#include "core/hash.h"

namespace feedline {
namespace {

void check_indices(const Indices& drawn, std::int64_t dataset_size, std::int64_t epoch) {
  for (const std::int64_t index : drawn) {
    if (index < 0 || index >= dataset_size) {
      fail<IndexError>("epoch {}: the sampler drew {}, but there are {} samples", epoch, index,
                       dataset_size);
    }
  }
}

}  // namespace

EpochPlan::EpochPlan(const LoaderOptions& options, const Reader& dataset, const Place& start)
    : EpochPlan(options, dataset.size(), start,
                options.shuffle == Shuffle::chunks ? dataset.chunk_starts() : Indices()) {}

EpochPlan::EpochPlan(const LoaderOptions& options, std::int64_t dataset_size, const Place& start,
                     const std::vector<std::int64_t>& chunk_starts)
    : start_(start),
      rank_(options.rank),
      world_size_(options.world_size),
      last_batch_(options.last_batch),
      full_batch_(options.batch_size.value_or(1)),
      total_(dataset_size),
      per_step_(options.batch_size.value_or(1) * world_size_) {
  const Random random = Random(start.seed).fork_named("order").fork(start.epoch);
  if (options.batch_sampler) {
    full_batch_ = options.batch_sampler->batch_size;
    take_batches(options.batch_sampler->draw(start.epoch, random));
  } else if (options.sampler) {
    total_ = std::ssize(drawn_.emplace(options.sampler->draw(start.epoch, random)));
  } else if (options.shuffle == Shuffle::full) {
    permutation_.emplace(dataset_size, random);
  } else if (options.shuffle != Shuffle::none) {
    blocks_.emplace(dataset_size, world_size_, random, chunk_starts);
    if (!chunk_starts.empty())
      chunks_hash_ = Hash().add(std::as_bytes(std::span(chunk_starts))).value();
  }
  if (drawn_) check_indices(*drawn_, dataset_size, start.epoch);
  require(start.done <= total_, "the state is at {} in an epoch of {}", start.done, total_);
}

void EpochPlan::take_batches(const std::vector<Indices>& batches) {
  Indices& all = drawn_.emplace();
  batch_starts_ = {0};
  for (const Indices& batch : batches) {
    require(!batch.empty(), "epoch {}: the batch sampler gave an empty batch", start_.epoch);
    if (last_batch_ == LastBatch::drop && std::ssize(batch) < full_batch_.value_or(0)) continue;
    all.insert(all.end(), batch.begin(), batch.end());
    batch_starts_.push_back(std::ssize(all));
  }
  total_ = std::ssize(batch_starts_) - 1;
}

std::int64_t EpochPlan::steps_for(std::int64_t remaining) const {
  return (remaining + (last_batch_ == LastBatch::drop ? 0 : per_step_ - 1)) / per_step_;
}

Place EpochPlan::after(std::int64_t steps) const {
  return steps > 0 && steps >= this->steps() ? start_.next_epoch() : skipping(steps);
}

Place EpochPlan::skipping(std::int64_t steps) const {
  return {start_.seed, start_.epoch, std::min(total_, start_.done + (steps * per_step_))};
}

std::int64_t EpochPlan::first_of(std::int64_t step) const {
  // A run that was resumed from other ranks may start at any remainder.
  const std::int64_t lead = (rank_ + world_size_ - (start_.done % world_size_)) % world_size_;
  return start_.done + (step * per_step_) + lead;
}

std::int64_t EpochPlan::real_rows(std::int64_t step) const {
  const std::int64_t first = first_of(step);
  if (first >= total_) return 0;
  if (!batch_starts_.empty()) return batch_starts_[first + 1] - batch_starts_[first];
  return std::min(per_step_, total_ - first + world_size_ - 1) / world_size_;
}

std::int64_t EpochPlan::rows(std::int64_t step) const {
  return std::max(real_rows(step), last_batch_ == LastBatch::pad ? full_batch_.value_or(1) : 1);
}

Draw EpochPlan::draw(std::int64_t step, std::int64_t row) const {
  const std::int64_t first = first_of(step);
  const std::int64_t samples = drawn_ ? std::ssize(*drawn_) : total_;
  std::int64_t position = first + (row * world_size_);
  bool valid = position < samples;
  if (!batch_starts_.empty()) {
    valid = row < real_rows(step);
    position = valid ? batch_starts_[first] + row : samples + position;
  }
  // Filler rows lie past the epoch's end, and go round to its start.
  const std::int64_t index = sample_at(valid ? position : position % samples);
  return {index, {start_.seed, start_.epoch, position}, valid};
}

std::int64_t EpochPlan::sample_at(std::int64_t position) const {
  if (drawn_) return (*drawn_)[position];
  if (blocks_) return (*blocks_)(position);
  return permutation_ ? (*permutation_)(position) : position;
}

std::uint64_t EpochPlan::drawn_hash() const {
  if (!drawn_) return chunks_hash_;
  return Hash()
      .add(std::as_bytes(std::span(*drawn_)))
      .add(std::as_bytes(std::span(batch_starts_)))
      .value();
}

}  // namespace feedline
