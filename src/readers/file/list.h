#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "readers/file/catalog.h"

namespace feedline {

/// For lists of other files than pictures and sounds. Either may be empty.
struct ListRules {
  std::function<bool(std::string_view name)> has_known_extension{};
  /// Sees each line's numbers, and leaves those that are its label.
  std::function<void(std::vector<Labels::Number>& numbers)> take_numbers{};
};

/// Adds the lines of a list, each a file's name and then its labels, to `catalog`.
void read_file_list(const std::string& list_path, FileCatalog& catalog,
                    const ListRules& rules = {});

/// Whether the start of a text file names files, as a list does.
bool looks_like_file_list(std::string_view head);

/// A name that a list gives below `root`. One that was written on Windows has its backslashes
/// replaced, unless there is a file of just that name.
std::string with_slashes(std::string_view root, std::string_view name);

}  // namespace feedline
