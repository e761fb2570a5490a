// Properties of the loader's order, for any length, batch size and number of ranks.

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <numeric>

#include "support.h"

namespace feedline::testing {
namespace {

Indices all_of(std::int64_t size) {
  Indices indices(size);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

/// Each sample is its number, and a draw that depends on its context.
Dataset noisy(std::int64_t size) {
  return counting(size).map(
      [](Sample sample, Random random) {
        sample.set("noise", Tensor::scalar(random.bits()));
        return sample;
      },
      {{"value", {DType::int64}}, {"noise", {DType::uint64}}});
}

using Rows = std::vector<std::pair<std::int64_t, std::uint64_t>>;

struct Outcome {
  Rows valid;
  std::vector<std::int64_t> steps;
  std::int64_t smallest_batch = INT64_MAX;
  Value state;
};

/// Runs every rank for up to `limit` steps.
Outcome run_ranks(const Dataset& dataset, LoaderOptions options, const Value& state = {},
                  std::int64_t limit = INT64_MAX) {
  Outcome outcome;
  for (options.rank = 0; options.rank < options.world_size; ++options.rank) {
    Loader loader(dataset, options);
    if (!state.is_null()) loader.load_state(parse_json(to_json(state)));
    std::int64_t& steps = outcome.steps.emplace_back();
    for (; steps < limit; ++steps) {
      const std::optional<Batch> batch = loader.next();
      if (!batch) break;
      RC_ASSERT((*batch)["value"] == batch->index());
      outcome.smallest_batch = std::min(outcome.smallest_batch, batch->size());
      for (std::int64_t row = 0; row < batch->size(); ++row) {
        if (!batch->valid().span<bool>()[row]) continue;
        outcome.valid.emplace_back((*batch)["value"].span<std::int64_t>()[row],
                                   (*batch)["noise"].span<std::uint64_t>()[row]);
      }
    }
    RC_ASSERT(options.rank == 0 || loader.state() == outcome.state);
    outcome.state = loader.state();
  }
  std::ranges::sort(outcome.valid);
  return outcome;
}

Indices samples_of(const Rows& rows) {
  Indices samples;
  for (const auto& row : rows) samples.push_back(row.first);
  return samples;
}

LoaderOptions any_options() {
  return {.batch_size = *rc::gen::inRange(1, 9),
          .shuffle = *rc::gen::element(Shuffle::none, Shuffle::full),
          .seed = *rc::gen::arbitrary<std::uint64_t>(),
          .last_batch = *rc::gen::element(LastBatch::partial, LastBatch::pad),
          .world_size = *rc::gen::inRange(1, 9),
          .num_threads = *rc::gen::inRange(1, 3)};
}

RC_GTEST_PROP(Order, EverySampleIsValidOnceInEqualSteps, ()) {
  const std::int64_t size = *rc::gen::inRange(0, 150);
  const Dataset dataset = noisy(size);
  const LoaderOptions options = any_options();
  const Outcome outcome = run_ranks(dataset, options);
  RC_ASSERT(samples_of(outcome.valid) == all_of(size));
  RC_ASSERT(std::ranges::count(outcome.steps, Loader(dataset, options).size()) ==
            options.world_size);
  RC_ASSERT(outcome.smallest_batch >=
            (options.last_batch == LastBatch::pad ? options.batch_size.value_or(0) : 1));
}

RC_GTEST_PROP(Order, DroppingLosesLessThanOneStep, ()) {
  const std::int64_t size = *rc::gen::inRange(0, 150);
  LoaderOptions options = any_options();
  options.last_batch = LastBatch::drop;
  const std::int64_t per_step = options.batch_size.value_or(0) * options.world_size;
  const Indices samples = samples_of(run_ranks(noisy(size), options).valid);
  RC_ASSERT(std::ssize(samples) == size / per_step * per_step);
  RC_ASSERT(std::ranges::adjacent_find(samples) == samples.end());
}

RC_GTEST_PROP(Order, ResumingOnOtherRanksEqualsAnUnbrokenRun, ()) {
  const Dataset dataset = noisy(*rc::gen::inRange(1, 150));
  const LoaderOptions options = any_options();
  const Outcome unbroken = run_ranks(dataset, options);

  Outcome part = run_ranks(dataset, options, {}, *rc::gen::inRange(0, 4));
  Rows rows = part.valid;
  while (part.state.map()["epoch"].integer() == 0) {
    LoaderOptions other = any_options();
    other.shuffle = options.shuffle;
    part = run_ranks(dataset, other, part.state, *rc::gen::inRange(1, 12));
    rows.insert(rows.end(), part.valid.begin(), part.valid.end());
  }
  std::ranges::sort(rows);
  RC_ASSERT(rows == unbroken.valid);
}

RC_GTEST_PROP(Order, BucketsHoldEverySampleOnceAndResume, ()) {
  const auto lengths = *rc::gen::nonEmpty(
      rc::gen::container<std::vector<double>>(rc::gen::cast<double>(rc::gen::inRange(0, 50))));
  const Dataset dataset = noisy(std::ssize(lengths));
  LoaderOptions options = any_options();
  options.batch_sampler =
      bucketed(lengths, {std::exchange(options.batch_size, std::nullopt),
                         *rc::gen::element<std::optional<double>>(std::nullopt, 100)});

  const Outcome unbroken = run_ranks(dataset, options);
  RC_ASSERT(samples_of(unbroken.valid) == all_of(dataset.size()));
  RC_ASSERT(std::ranges::count(unbroken.steps, unbroken.steps[0]) == options.world_size);

  Outcome first =
      run_ranks(dataset, options, {}, *rc::gen::inRange<std::int64_t>(0, unbroken.steps[0]));
  std::ranges::copy(run_ranks(dataset, options, first.state).valid,
                    std::back_inserter(first.valid));
  std::ranges::sort(first.valid);
  RC_ASSERT(first.valid == unbroken.valid);
}

}  // namespace
}  // namespace feedline::testing
