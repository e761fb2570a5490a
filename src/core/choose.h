#pragma once

#include <feedline/named.h>

#include <algorithm>
#include <string_view>

namespace feedline {

/// The enumerator at the place of `name` among `names`, or an OptionError that names the nearest.
template <class Enum, class Names = std::initializer_list<const char*>>
Enum choose(std::string_view kind, std::string_view name, const Names& names) {
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) detail::throw_unknown_name(kind, name, {names.begin(), names.end()});
  return static_cast<Enum>(found - names.begin());
}

}  // namespace feedline
