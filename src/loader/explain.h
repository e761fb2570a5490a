#pragma once

#include <feedline/loader.h>

#include <string>

#include "loader/batch/batch_spec.h"

namespace feedline {

/// The text of `Loader::explain`. `options` have been through `complete_options`.
std::string explain_loader(const LoaderOptions& options, const BatchSpec& spec);

}  // namespace feedline
