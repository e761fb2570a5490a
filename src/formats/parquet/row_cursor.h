#pragma once

#include <memory>

#include "containers/table/shard.h"
#include "formats/parquet/file.h"

namespace feedline::parquet {

/// Puts each cell together from the levels and values of its leaves. `file` must outlive it.
std::unique_ptr<table::Cursor> make_cursor(const ParquetFile& file);

}  // namespace feedline::parquet
