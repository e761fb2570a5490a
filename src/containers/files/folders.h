#pragma once

#include <feedline/value.h>

#include <string>
#include <vector>

#include "containers/files/catalog.h"

namespace feedline {

/// Finds the files in `paths`, and labels them by their class folders. `options` are the `file`
/// reader's. Without `file_filters`, the files are the images or else the audio.
FileCatalog scan_folders(const FileSystemPtr& fs, const std::vector<std::string>& paths,
                         const Options& options);

}  // namespace feedline
