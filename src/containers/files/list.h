#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "containers/files/catalog.h"
#include "containers/files/list_columns.h"

namespace feedline {

struct ListRules {
  /// Lets a list at a URL name files elsewhere.
  bool trust_paths = false;
  /// For lists of other files than images and audio.
  std::function<bool(std::string_view name)> has_known_extension{};
  /// The numbers that may follow the label. If there are any, a label is a single number.
  std::vector<ColumnNames> extras{};
  /// Sees those numbers of each line. One that the line leaves out is 0.
  std::function<void(std::span<const double> extras)> take_extras{};
};

/// Adds the files of a list to `catalog`. A line is a file's name and then its labels, unless a
/// header puts the columns in another order.
void read_file_list(const std::string& list_path, FileCatalog& catalog,
                    const ListRules& rules = {});

/// Whether the start of a text file names files, as a list does.
bool looks_like_file_list(std::string_view head);

/// A name that a list gives below `root`. One that was written on Windows has its backslashes
/// replaced, unless there is a file of just that name.
std::string with_slashes(const FileSystem& fs, std::string_view root, std::string_view name);

}  // namespace feedline
