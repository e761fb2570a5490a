#pragma once

#include <feedline/reader.h>

#include <memory>
#include <string>

#include "readers/file/catalog.h"

namespace feedline {

/// Each file's bytes as the field `field`, and its label.
std::shared_ptr<const Reader> make_file_reader(FileCatalog catalog, const std::string& field);

}  // namespace feedline
