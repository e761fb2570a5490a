#pragma once

#include <string>
#include <string_view>

#include "readers/file/catalog.h"

namespace feedline {

/// Adds the lines of a list, each a file's name and then its labels, to `catalog`.
void read_file_list(const std::string& list_path, FileCatalog& catalog);

/// Whether the start of a text file names files, as a list does.
bool looks_like_file_list(std::string_view head);

}  // namespace feedline
