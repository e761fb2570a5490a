#pragma once

#include <feedline/export.h>
#include <feedline/random.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

namespace feedline {

/// Positions in a dataset.
using Indices = std::vector<std::int64_t>;

/// Chooses an epoch's samples, for all ranks together.
struct Sampler {
  /// Returns the epoch's samples in order, with any length and any repeats. One outside the dataset
  /// makes the loader throw an IndexError. `random` is keyed by the seed and the epoch. The result
  /// must depend on the two arguments alone, because every rank calls it, ahead of time and again
  /// on resuming. It runs on the thread that uses the loader.
  std::function<Indices(std::int64_t epoch, Random random)> draw;
  /// If this is set, a loader refuses a dataset of another length.
  std::optional<std::int64_t> dataset_size{};
  /// If this is set, a loader uses what it returns for the dataset's length in place of this one.
  std::function<Sampler(std::int64_t dataset_size)> for_size{};
};

/// Chooses an epoch's batches, which go to the ranks in turn. `draw` and `dataset_size` are as in
/// `Sampler`, and no batch may be empty.
struct BatchSampler {
  std::function<std::vector<Indices>(std::int64_t epoch, Random random)> draw;
  std::optional<std::int64_t> dataset_size{};
  /// The size of a full batch, if there is one, for `LastBatch::pad` and `LastBatch::drop`.
  std::optional<std::int64_t> batch_size{};
};

/// Returns a sampler that draws `num_samples` with replacement, each sample in proportion to its
/// weight. By default it draws as many as there are weights. Throws an OptionError unless the
/// weights are finite, not negative and have a positive sum, and `num_samples` is positive.
FEEDLINE_API Sampler weighted(const std::vector<double>& weights,
                              std::optional<std::int64_t> num_samples = std::nullopt);

/// Returns a sampler that shuffles, and takes each sample `repeats` times in a row, so that the
/// copies go to different ranks. An epoch keeps the dataset's length. Throws an OptionError unless
/// `repeats` is positive.
FEEDLINE_API Sampler repeated_augmentation(std::int64_t repeats);

/// At least one of the two must be given.
struct BucketOptions {
  /// A limit on a batch's rows.
  std::optional<std::int64_t> batch_size{};
  /// A limit on a batch's padded length: its rows times its longest sample.
  std::optional<double> max_total{};
};

/// Returns a sampler whose batches hold samples of similar length. Each epoch has every sample
/// once, mixed anew, in the same number of batches. Throws an OptionError if a length is negative,
/// not finite or more than `max_total`.
FEEDLINE_API BatchSampler bucketed(const std::vector<double>& lengths,
                                   const BucketOptions& options);

}  // namespace feedline
