#pragma once

#include <feedline/dataset.h>

namespace feedline {

/// For each sample of `first`, the one of `other` whose file has the same stem; or -1, if `options`
/// drop it. Where the stems differ and none are stripped, each side's common suffix is left out.
/// Folders count only where base names alone are ambiguous.
std::vector<std::int64_t> match_stems(const Dataset& first, const Dataset& other,
                                      const StemOptions& options);

/// `other` in the order of `first` if both are scanned folders, and otherwise as it is.
Dataset pair_if_scanned(const Dataset& first, const Dataset& other);

}  // namespace feedline
