#pragma once

#include <feedline/file_system.h>
#include <feedline/value.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "containers/files/catalog.h"

// How these formats find their files.

namespace feedline::detection {

/// Visits the paths of the files in `folder` and below it whose names are wanted, in name order.
void for_each_file(const FileSystem& fs, const std::string& folder,
                   const std::function<bool(const std::string&)>& is_wanted,
                   const std::function<void(const std::string&)>& visit);

/// Adds the images in `folder` and below it, in the order of their names.
void add_folder(FileCatalog& images, const std::string& folder);

/// The subfolder of the split that the option names, or `folder` itself if that has no splits.
std::string folder_of_split(const FileSystem& fs, const std::string& folder, const Value& split);

/// The lines of a file of names or of paths that are not blank; none if it is missing.
std::optional<std::vector<std::string>> read_lines(const FileSystem& fs, const std::string& path);

}  // namespace feedline::detection
