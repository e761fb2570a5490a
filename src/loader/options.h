#pragma once

#include <feedline/loader.h>

namespace feedline {

/// Checks the options, and fills in the rank, the world size and the number of threads.
LoaderOptions complete_options(LoaderOptions options, std::int64_t dataset_size);

}  // namespace feedline
