#pragma once

#include <feedline/dataset.h>

namespace feedline {

/// `other` in the order of `first`, by their files' stems. Where those differ, each side's common
/// suffix is left out. Folders count only where base names alone are ambiguous.
Dataset pair_by_stem(const Dataset& first, const Dataset& other);

/// The same if both are scanned folders, and otherwise `other` as it is.
Dataset pair_if_scanned(const Dataset& first, const Dataset& other);

}  // namespace feedline
