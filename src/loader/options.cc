#include "loader/options.h"

#include <feedline/config.h>

#include <array>
#include <cstdio>

#include "core/environment.h"
#include "core/error.h"

namespace feedline {
namespace {

constexpr int kMostThreads = 4096;

void take_launchers_ranks(LoaderOptions& options) {
  static constexpr auto kLaunchers = std::to_array<std::pair<const char*, const char*>>({
      {"RANK", "WORLD_SIZE"},
      {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
      {"PMI_RANK", "PMI_SIZE"},
      // Only srun sets this size. SLURM_NTASKS is also set in a batch script's single process.
      {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
  });
  require(options.rank == 0 && options.world_size == 1,
          "give distributed, or rank and world_size, not both");
  for (const auto& [rank_variable, size_variable] : kLaunchers) {
    const std::optional<int> size = integer_variable(size_variable);
    if (!size) continue;
    const std::optional<int> rank = integer_variable(rank_variable);
    if (!rank && *size > 1)
      fail<OptionError>("{} is set, but {} is not", size_variable, rank_variable);
    options.rank = rank.value_or(0);
    options.world_size = *size;
    return;
  }
}

template <class AnySampler>
void check_sampler(const std::optional<AnySampler>& sampler, Shuffle shuffle,
                   std::int64_t dataset_size) {
  if (!sampler) return;
  require(static_cast<bool>(sampler->draw), "the sampler has no function");
  require(sampler->dataset_size.value_or(dataset_size) == dataset_size,
          "the sampler is for {} samples, but the dataset has {}",
          sampler->dataset_size.value_or(0), dataset_size);
  // The built-in samplers shuffle anyway.
  require(shuffle == Shuffle::none || (shuffle == Shuffle::full && sampler->dataset_size),
          "a sampler decides the order: leave out shuffle");
}

}  // namespace

LoaderOptions complete_options(LoaderOptions options, std::int64_t dataset_size) {
  if (options.distributed) take_launchers_ranks(options);
  require(options.rank >= 0 && options.rank < options.world_size,
          "there is no rank {} in a world_size of {}", options.rank, options.world_size);
  const std::int64_t batch_size = options.batch_size.value_or(1);
  require(batch_size > 0 && batch_size <= INT32_MAX, "batch_size must be from 1 to {}, got {}",
          INT32_MAX, batch_size);
  require(!options.batch_sampler || !(options.batch_size || options.sampler),
          "batch_sampler takes the place of batch_size and sampler");
  if (options.sampler && options.sampler->for_size)
    options.sampler = options.sampler->for_size(dataset_size);
  check_sampler(options.sampler, options.shuffle, dataset_size);
  check_sampler(options.batch_sampler, options.shuffle, dataset_size);
  require(options.max_errors >= 0, "max_errors must not be negative");
  require(options.prefetch.value_or(1) > 0, "prefetch must be at least 1");

  const int threads = options.num_threads ? *options.num_threads : usable_cpus();
  require(threads > 0 && threads <= kMostThreads, "num_threads must be from 1 to {}, got {}",
          kMostThreads, threads);
  options.num_threads = threads;
  if (!options.warn) {
    options.warn = [](const std::string& message) {
      std::fprintf(stderr, "feedline: %s\n", message.c_str());
    };
  }
  return options;
}

}  // namespace feedline
