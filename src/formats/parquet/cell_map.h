#pragma once

#include <feedline/tensor.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "formats/parquet/page_header.h"
#include "storage/compression/seekable.h"
#include "storage/source.h"

namespace feedline::parquet {

/// Where the large values of a PLAIN page lie, so that each is read alone and the page never is
/// decoded whole. The levels of a version 1 page lie behind their lengths as values do, and count
/// as its first cells.
class CellMap {
 public:
  /// Scans the page for at most `most_cells` cells, and verifies its checksum. The result for a
  /// large page is kept in the disk cache. None if the page must be decoded whole.
  static std::optional<CellMap> of(const storage::Source& file, const PageHeader& header,
                                   storage::Codec codec, std::int64_t most_cells);

  std::size_t size() const { return starts_.size() - 1; }
  std::int64_t bytes() const;

  /// uint8. `file` is the one that was scanned.
  Tensor read(const storage::Source& file, std::size_t nth) const;
  void plan(const storage::Source& file, std::size_t nth, ReadPlan& plan) const;

 private:
  static std::optional<CellMap> scan(const storage::Source& file, const PageHeader& header,
                                     storage::Codec codec, std::int64_t most_cells);
  std::int64_t length_of(std::size_t nth) const {
    return starts_[nth + 1] - starts_[nth] - Values::kPrefix;
  }

  std::int64_t begin_ = 0;
  storage::SeekTable table_{};
  std::vector<std::int64_t> starts_ = {0};
};

/// Throws a DataError if the page has a checksum, and it is not `found`.
void require_checksum(const PageHeader& header, std::uint32_t found);

}  // namespace feedline::parquet
