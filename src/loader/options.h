#pragma once

#include <feedline/loader.h>

namespace feedline {

/// Checks the options, and fills in the rank, the world size and the number of threads.
LoaderOptions complete_options(LoaderOptions options, std::int64_t dataset_size);

/// False if samples come one at a time.
inline bool has_batch_axis(const LoaderOptions& options) {
  return options.batch_size || options.batch_sampler;
}

}  // namespace feedline
