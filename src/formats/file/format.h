#pragma once

#include <feedline/format.h>

#include "formats/file/catalog.h"

namespace feedline {

Format file_format();

/// `labels` is the option of that name. Without it, a file's label is its position.
FileCatalog catalog_of_names(const std::string& root, const std::vector<std::string>& names,
                             const Value& labels);

}  // namespace feedline
