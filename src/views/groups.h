#pragma once

#include <feedline/dataset.h>

#include <cstdint>
#include <string>
#include <vector>

namespace feedline {

using Indices = std::vector<std::int64_t>;

/// A number for each sample, equal where the field's values are.
Indices numbered_values(const Dataset& dataset, const std::string& field);

/// The positions that share each number, in the order in which the numbers first occur.
std::vector<Indices> group_by(const Indices& numbers);

/// The groups that a split must not break up. Empty if each sample is on its own.
std::vector<Indices> tied_samples(const Dataset& dataset, const SplitOptions::Group& group);

}  // namespace feedline
