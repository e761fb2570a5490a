#pragma once

#include "containers/table/reader.h"

// The formats of tables, for those who find the files by rules of their own.

namespace feedline {

table::TableFormat parquet_tables();
table::TableFormat arrow_tables();
table::TableFormat jsonl_tables();
/// `options` are the `csv` reader's.
table::TableFormat csv_tables(const Options& options);

}  // namespace feedline
