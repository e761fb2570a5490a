#pragma once

#include <feedline/export.h>
#include <feedline/value.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace feedline {

/// Every type also takes its value as a string, as flags and variables give it.
enum class OptionType : std::uint8_t {
  boolean,
  integer,
  number,
  byte_count,  ///< An integer, or a string such as "20GiB".
  string,
  path,
  strings,  ///< One string counts as a list of one.
  json,     ///< A list or a map; the reader looks inside.
};

FEEDLINE_API std::string_view to_string(OptionType type);

/// The one declaration of an option. Python keywords, command-line flags and help come from it.
struct OptionSpec {
  std::string name;
  OptionType type;
  Value default_value;
  std::string help;
};

using OptionTable = std::vector<OptionSpec>;

}  // namespace feedline
