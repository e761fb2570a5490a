#pragma once

#include <feedline/export.h>
#include <feedline/value.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace feedline {

/// What an option's value is turned into before a format sees it. Every type also takes its value
/// as a string, which is how flags and variables give it. Any other value is an OptionError.
enum class OptionType : std::uint8_t {
  boolean,     ///< As a string: true, yes, on or 1, and false, no, off or 0.
  integer,     ///< A number without a fraction, such as 1e9, counts too.
  number,      ///< A double.
  byte_count,  ///< An integer, or a string such as "20GiB".
  string,
  path,     ///< A string. Python makes it absolute, so that a pickle finds the same file.
  strings,  ///< A list of strings. One string counts as a list of one.
  json,     ///< Any value; the format looks inside. A string that starts with [ or { is parsed.
  paths,    ///< As `strings`, and each is a `path`.
  dtypes,   ///< As `strings`, and each names a DType. Python also takes NumPy's and torch's types.
};

/// Returns the name by which help and the reference show the type. It is a static string.
FEEDLINE_API std::string_view to_string(OptionType type);

/// The one declaration of an option. Python's keyword, the command line's flag and the help come
/// from it.
struct OptionSpec {
  /// In lower case, with underscores.
  std::string name;
  OptionType type;
  /// Used, unchecked, if the option is left out or null. It may itself be null.
  Value default_value;
  /// A sentence or two for users.
  std::string help;
};

/// No two options of a table have the same name.
using OptionTable = std::vector<OptionSpec>;

}  // namespace feedline
