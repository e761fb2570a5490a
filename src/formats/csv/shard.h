#pragma once

#include <memory>
#include <string>

#include "containers/text/cells.h"
#include "containers/text/lines.h"
#include "formats/csv/layout.h"

namespace feedline {

/// The rows of data in a CSV file.
class CsvShard final : public LineShard {
 public:
  /// `options` are the `csv` reader's.
  static std::unique_ptr<CsvShard> open(const FileSystem& fs, const std::string& path,
                                        const Options& options);
  CsvShard(storage::Source text, CsvLayout layout);

  const CsvLayout& layout() const { return layout_; }
  /// Leaves out the columns at either side that have neither a name nor any value.
  ColumnRange used_columns() const;

 private:
  CsvLayout layout_;
};

}  // namespace feedline
