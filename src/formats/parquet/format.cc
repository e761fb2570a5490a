#include "containers/shard_files.h"
#include "formats/parquet/row_cursor.h"
#include "formats/registry/built_in.h"
#include "formats/tables.h"
#include "storage/path.h"

namespace feedline {
namespace {

class ParquetShard final : public table::TableShard {
 public:
  explicit ParquetShard(const storage::Source& source) : file_(source) {}

  std::int64_t size() const override { return file_.starts.back(); }
  std::string place(std::int64_t row) const override {
    return fmt::format("row {}, in row group {}", row, file_.group_of(row));
  }
  std::vector<std::int64_t> chunk_starts() const override {
    return {file_.starts.begin(), file_.starts.end() - 1};
  }
  const table::Type& type() const override { return file_.schema.type; }
  std::string_view hub_features() const override { return file_.hub_features; }
  Hash identity() const override { return file_.file.identity(); }

  std::unique_ptr<table::Cursor> cursor(const storage::Gatherer* /*gatherer*/) const override {
    return parquet::make_cursor(file_);
  }

  void plan_cell(std::int64_t row, table::ColumnPath column, ReadPlan& plan) const override {
    const parquet::Node& node = file_.schema.nodes[column.back()->id];
    const std::size_t group = file_.group_of(row);
    table::HeldChunks unused;
    for (std::size_t leaf = node.first_leaf; leaf < node.end_leaf; ++leaf) {
      const parquet::ColumnPages pages = file_.pages(group, leaf, unused);
      if (file_.file.is_remote() || pages.has_large_values())
        pages.plan(row - file_.starts[group], plan);
    }
  }

 private:
  parquet::ParquetFile file_;
};

/// Hive and Impala give their files no extension.
bool is_parquet_name(const std::string& name) {
  if (name.starts_with('_')) return false;
  return has_ending(name, {".parquet", ".parq", ".pq"}) ||
         (storage::extension(name).empty() && !is_side_file(name));
}

}  // namespace

table::TableFormat parquet_tables() {
  return {"parquet",
          [](const storage::Source& file) { return std::make_unique<ParquetShard>(file); }};
}

Format parquet_format() {
  return {
      .name = "parquet",
      .summary = "Parquet files, with a field for each column.",
      .options = table::table_options(),
      .open =
          [](const OpenRequest& request) {
            return table::open_tables(parquet_tables(), request,
                                      shard_files(request, is_parquet_name));
          },
      .claim =
          [](const Probe& probe) {
            const bool is_marked =
                probe.head.starts_with("PAR1\x15") || probe.head.starts_with("PARE");
            return probe.is_folder
                       ? claims::none
                       : claim_by_signature(is_marked, probe, {".parquet", ".parq", ".pq"});
          },
  };
}

}  // namespace feedline
