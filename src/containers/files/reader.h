#pragma once

#include <feedline/reader.h>

#include <functional>
#include <memory>
#include <string>

#include "containers/files/catalog.h"

namespace feedline {

/// Each file's bytes as the field `field`, and its label.
std::shared_ptr<const Reader> make_file_reader(FileCatalog catalog, const std::string& field);

/// Covers the paths and versions of `count` files, which it looks at in parallel. They need not
/// exist.
Hash hash_of_files(const FileSystem& fs, std::int64_t count,
                   const std::function<std::string(std::int64_t)>& path_of);

}  // namespace feedline
