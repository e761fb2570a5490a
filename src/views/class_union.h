#pragma once

#include <feedline/dataset.h>

#include <memory>
#include <vector>

namespace feedline {

/// Unites the classes of one field by name, and renumbers the datasets whose labels change. The
/// first keeps its numbers, and new names follow. Null if none has classes.
std::shared_ptr<const Classes> unite_classes(std::vector<Dataset>& datasets, std::size_t field);

}  // namespace feedline
