#pragma once

#include <feedline/value.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace feedline {

/// The split that a word of the name stands for: "train", "val" or "test", or "extra" for one
/// without a role. So it is "val" for "validation", "val2017" and "dev-clean".
std::optional<std::string_view> split_role(std::string_view name);

/// Those of the sibling `folders` that are named as splits. "train-clean-100" is one, and so is
/// "cars_train" beside "cars_test", but "train_station" is not.
std::vector<std::string> split_names(const std::vector<std::string>& folders);

/// The one of `splits` that the option `split` names, or else the only one with its role, so that
/// "val" finds "validation". If the option is null, there must be only one. An OptionError lists
/// them.
std::string choose_split(const std::vector<std::string>& splits, const Value& split);

}  // namespace feedline
