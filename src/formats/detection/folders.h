#pragma once

#include <feedline/file_system.h>
#include <feedline/value.h>

#include <optional>
#include <string>
#include <vector>

#include "containers/files/catalog.h"

// How these formats find their files.

namespace feedline::detection {

/// Adds the images in `folder` and below it, in the order of their names.
void add_folder(FileCatalog& images, const std::string& folder);

/// The subfolder of the split that the option names, or `folder` itself if that has no splits.
std::string folder_of_split(const FileSystem& fs, const std::string& folder, const Value& split);

/// The lines of a file of names or of paths that are not blank; none if it is missing.
std::optional<std::vector<std::string>> read_lines(const FileSystem& fs, const std::string& path);

}  // namespace feedline::detection
