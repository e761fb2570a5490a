#pragma once

#include <feedline/file_system.h>

namespace feedline::storage {

/// This machine's files, for which every path is a local one. It has no state, and is never
/// destroyed.
const FileSystem& local_file_system();

}  // namespace feedline::storage
