#pragma once

#include <feedline/format.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "containers/table/shard.h"
#include "storage/source.h"

namespace feedline::table {

/// What a format adds to the common reader of tables.
struct TableFormat {
  std::string name;
  /// It owns all that it uses.
  std::function<std::unique_ptr<TableShard>(storage::Source file)> open;
  /// What a column becomes whose kind differs between files.
  Kind on_conflict = Kind::unreadable;
};

/// What a dataset's layout says of its tables.
struct TableHints {
  /// Hugging Face's features, for files that do not hold their own.
  Value features{};
  /// Columns whose names end in "file_name" name files below the table's folder.
  bool is_folder_metadata = false;
};

/// `columns`, `files`, `features`, `default`, `trust_paths` and `samples_per_shard`.
OptionTable table_options();

/// Reads `files` with a field for each column. The request has the options above. A file that
/// cannot be opened counts as one bad sample, unless none can be.
std::shared_ptr<const Reader> open_tables(const TableFormat& format, const OpenRequest& request,
                                          const std::vector<std::string>& files,
                                          const TableHints& hints = {});

}  // namespace feedline::table
