#include <feedline/sampler.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>

#include "core/error.h"
#include "core/permutation.h"

namespace feedline {
namespace {

// More buckets waste less on padding; fewer mix more.
constexpr std::int64_t kBuckets = 50;
constexpr std::int64_t kFewestBatchesPerBucket = 2;

void check_amounts(std::string_view name, const std::vector<double>& amounts) {
  for (std::size_t i = 0; i < amounts.size(); ++i) {
    require(amounts[i] >= 0 && std::isfinite(amounts[i]),
            "{}[{}] is {}: it must be finite and not negative", name, i, amounts[i]);
  }
}

/// Neighbours in length, which are shuffled and cut into batches of `rows`.
struct Bucket {
  Indices samples;
  std::int64_t rows;
};

std::vector<Bucket> make_buckets(const std::vector<double>& lengths, const BucketOptions& options) {
  const std::int64_t count = std::ssize(lengths);
  Indices order(count);
  std::iota(order.begin(), order.end(), 0);
  // Equal lengths must not keep the dataset's order, which may be by class.
  Random random(0);
  shuffle(std::span(order), random);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::int64_t index) { return lengths[index]; });

  std::vector<Bucket> buckets;
  for (auto next = order.begin(); next != order.end();) {
    const double longest = lengths[*next];
    std::int64_t rows = options.batch_size.value_or(count);
    if (options.max_total && longest * static_cast<double>(rows) > *options.max_total) {
      rows = static_cast<std::int64_t>(*options.max_total / longest);
      require(rows > 0, "sample {} has length {}, more than max_total ({})", *next, longest,
              *options.max_total);
    }
    rows = std::min(rows, count);
    auto end = next;
    const std::int64_t fewest = std::max(kFewestBatchesPerBucket, count / rows / kBuckets);
    for (std::int64_t batches = 0; end != order.end(); ++batches) {
      const auto further = end + std::min(rows, order.end() - end);
      if (batches >= fewest && lengths[*std::prev(further)] != longest) break;
      end = further;
    }
    buckets.push_back({Indices(next, end), rows});
    next = end;
  }
  return buckets;
}

}  // namespace

Sampler weighted(const std::vector<double>& weights, std::optional<std::int64_t> num_samples) {
  check_amounts("weights", weights);
  auto sums = std::make_shared<std::vector<double>>(weights.size());
  std::partial_sum(weights.begin(), weights.end(), sums->begin());
  require(!sums->empty() && std::isnormal(sums->back()), "the weights must have a positive sum");
  const std::int64_t count = num_samples.value_or(std::ssize(weights));
  require(count > 0, "num_samples must be positive, got {}", count);

  const auto draw = [sums, count](std::int64_t /*epoch*/, Random random) {
    Indices drawn(count);
    for (std::int64_t& index : drawn) {
      // In (0, sum], so that a weight of zero is never found.
      const double point = (1 - random.uniform()) * sums->back();
      index = std::ranges::lower_bound(*sums, point) - sums->begin();
    }
    return drawn;
  };
  return {draw, std::ssize(weights)};
}

Sampler repeated_augmentation(std::int64_t repeats) {
  require(repeats > 0, "the number of repeats must be positive, got {}", repeats);
  const auto for_size = [repeats](std::int64_t size) -> Sampler {
    const auto draw = [repeats, size](std::int64_t /*epoch*/, Random random) {
      const Permutation order(size, random);
      Indices drawn(size);
      for (std::int64_t i = 0; i < size; ++i) drawn[i] = order(i / repeats);
      return drawn;
    };
    return {draw, size};
  };
  return {.draw = nullptr, .for_size = for_size};
}

BatchSampler bucketed(const std::vector<double>& lengths, const BucketOptions& options) {
  check_amounts("lengths", lengths);
  require(options.batch_size || options.max_total, "give batch_size, max_total or both");
  require(options.batch_size.value_or(1) > 0 && options.max_total.value_or(1) > 0,
          "batch_size and max_total must be positive");

  const auto buckets = std::make_shared<const std::vector<Bucket>>(make_buckets(lengths, options));
  const auto draw = [buckets](std::int64_t /*epoch*/, Random random) {
    std::vector<Indices> batches;
    for (Bucket bucket : *buckets) {
      shuffle(std::span(bucket.samples), random);
      for (auto next = bucket.samples.begin(); next != bucket.samples.end();
           next += std::ssize(batches.back())) {
        batches.emplace_back(next, next + std::min(bucket.rows, bucket.samples.end() - next));
      }
    }
    shuffle(std::span(batches), random);
    return batches;
  };
  return {draw, std::ssize(lengths), options.max_total ? std::nullopt : options.batch_size};
}

}  // namespace feedline
