#pragma once

#include <feedline/value.h>

#include "containers/table/shard.h"

namespace feedline::table {

/// The option `files` for the metadata of one of Hugging Face's folders. "file_name" becomes
/// "image", "audio" or "video", by the first name. "x_file_name" and "x_file_names" become "x".
Value file_columns(const TableShard& metadata);

}  // namespace feedline::table
