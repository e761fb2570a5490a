#pragma once

#include <feedline/export.h>
#include <feedline/random.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

namespace feedline {

using Indices = std::vector<std::int64_t>;

/// Chooses an epoch's samples, for all ranks together. `draw` must be pure: it is called ahead of
/// time, on every rank, and again on resuming. Its generator is keyed by the seed and the epoch.
struct Sampler {
  std::function<Indices(std::int64_t epoch, Random random)> draw;
  /// The length of the dataset it was made for, if it was made for one.
  std::optional<std::int64_t> dataset_size{};
};

/// Chooses an epoch's batches, which are dealt to the ranks in turn. `draw` must be pure too.
struct BatchSampler {
  std::function<std::vector<Indices>(std::int64_t epoch, Random random)> draw;
  std::optional<std::int64_t> dataset_size{};
  /// The size of a full batch, if there is one, for `LastBatch::pad` and `LastBatch::drop`.
  std::optional<std::int64_t> batch_size{};
};

/// Draws with replacement, in proportion to `weights`. By default as many samples as there are.
FEEDLINE_API Sampler weighted(const std::vector<double>& weights,
                              std::optional<std::int64_t> num_samples = std::nullopt);

struct BucketOptions {
  std::optional<std::int64_t> batch_size{};
  /// A limit on a batch's padded length: its rows times its longest sample.
  std::optional<double> max_total{};
};

/// Batches of samples of similar length, mixed afresh every epoch. Their number never changes.
FEEDLINE_API BatchSampler bucketed(const std::vector<double>& lengths,
                                   const BucketOptions& options);

}  // namespace feedline
