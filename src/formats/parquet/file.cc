#include "formats/parquet/file.h"

#include <algorithm>

#include "core/base64.h"
#include "core/error.h"
#include "formats/arrow/metadata.h"

namespace feedline::parquet {
namespace {

constexpr std::int64_t kMostRows = std::int64_t{1} << 36;

}  // namespace

ParquetFile::ParquetFile(const storage::Source& source) : file(source.without_read_ahead()) {
  Footer footer = read_footer(file);
  schema = read_schema(footer);
  hub_features = std::move(footer.hub_features);
  if (!footer.arrow_schema.empty()) {
    const arrow::ArrowSchema original = with_context("its Arrow schema", [&] {
      return arrow::parse_schema_message(from_base64(footer.arrow_schema));
    });
    add_arrow_types(original.type, schema.type);
    if (hub_features.empty()) hub_features = original.hub_features;
  }
  for (RowGroup& group : footer.groups) {
    if (group.rows == 0) continue;
    starts.push_back(starts.back() + group.rows);
    const auto is_too_short = [&](const ColumnChunk& chunk) {
      return chunk.values < group.rows && !chunk.is_encrypted;
    };
    if (starts.back() > kMostRows || std::ranges::all_of(group.columns, is_too_short))
      fail<DataError>("its footer: row group {} is said to have {} rows", groups.size(),
                      group.rows);
    groups.push_back(std::move(group));
  }
  known = std::vector<KnownPages>(groups.size() * schema.leaves.size());
}

std::size_t ParquetFile::group_of(std::int64_t row) const {
  return std::ranges::upper_bound(starts, row) - starts.begin() - 1;
}

ColumnPages ParquetFile::pages(std::size_t group, std::size_t leaf, table::HeldChunks& held) const {
  return {file,
          schema.leaves[leaf],
          groups[group].columns[leaf],
          groups[group].rows,
          known[(group * schema.leaves.size()) + leaf],
          held};
}

}  // namespace feedline::parquet
