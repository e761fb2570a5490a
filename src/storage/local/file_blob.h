#pragma once

#include <feedline/file_system.h>

#include "storage/blob.h"

namespace feedline::storage {

/// A local file, which is opened when it is read. If it is no longer the one of `expected`, that is
/// an IoError.
std::shared_ptr<const Blob> file_blob(std::string path, const FileStatus& expected);

}  // namespace feedline::storage
