#include <algorithm>

#include "containers/shard_files.h"
#include "formats/arrow/cell_reader.h"
#include "formats/registry/built_in.h"
#include "formats/tables.h"
#include "storage/prefetch/read_plan.h"

namespace feedline {
namespace {

// From this mean size on, a local row is worth reading ahead.
constexpr std::int64_t kLargeRowBytes = 16 << 10;

class ArrowCursor final : public table::Cursor {
 public:
  explicit ArrowCursor(const arrow::ArrowFile& file) : file_(file) {}

  void seek(std::int64_t row) override {
    const arrow::ArrowFile::Batch& batch = file_.batches[file_.batch_of(row)];
    offset_ = batch.offset;
    row_ = row - batch.first_row;
  }

  void read(table::ColumnPath column, table::CellWriter& out) override {
    arrow::CellReader cells = batch();
    for (const table::Type* record : column.first(column.size() - 1)) {
      if (cells.is_null(*record, row_)) return out.null();
    }
    cells.write(*column.back(), row_, out);
  }

  arrow::CellReader batch() { return {file_, file_.schema.batches[0], offset_, offset_, chunks}; }

 private:
  const arrow::ArrowFile& file_;
  std::int64_t offset_ = 0;
  std::int64_t row_ = 0;
};

class ArrowShard final : public table::TableShard {
 public:
  explicit ArrowShard(const storage::Source& source) : file_(source) {}

  std::int64_t size() const override { return file_.rows; }
  std::string place(std::int64_t row) const override {
    const std::size_t batch = file_.batch_of(row);
    return fmt::format("row {}, in batch {} at byte {}", row, batch, file_.batches[batch].offset);
  }
  std::vector<std::int64_t> chunk_starts() const override {
    std::vector<std::int64_t> starts(file_.batches.size());
    std::ranges::transform(file_.batches, starts.begin(), &arrow::ArrowFile::Batch::first_row);
    return starts;
  }
  const table::Type& type() const override { return file_.schema.type; }
  std::string_view hub_features() const override { return file_.schema.hub_features; }
  Hash identity() const override { return file_.file.identity(); }

  std::unique_ptr<table::Cursor> cursor(const storage::Gatherer* /*gatherer*/) const override {
    return std::make_unique<ArrowCursor>(file_);
  }

  void plan_cell(std::int64_t row, table::ColumnPath column, ReadPlan& plan) const override {
    if (!file_.file.is_remote() && file_.file.size() / file_.rows < kLargeRowBytes) return;
    const arrow::ArrowFile::Batch& batch = file_.batches[file_.batch_of(row)];
    const auto open_batch = [this, row] {
      auto own = std::make_unique<ArrowCursor>(file_);
      own->seek(row);
      own->batch();
      return own;
    };
    const auto layout = arrow::Buffers::find_layout(file_, batch.offset);
    if (!layout) return plan.postpone(&batch, open_batch);
    const table::Type& type = *column.back();
    if (arrow::Buffers::plan_whole(file_, *layout, type.id,
                                   file_.schema.batches[0].fields[type.id].end, plan))
      open_batch()->batch().plan(type, row - batch.first_row, plan);
  }

 private:
  arrow::ArrowFile file_;
};

const std::initializer_list<std::string_view> kArrowEndings = {".arrow", ".arrows", ".feather",
                                                               ".ipc"};

}  // namespace

table::TableFormat arrow_tables() {
  return {"arrow", [](const storage::Source& file) { return std::make_unique<ArrowShard>(file); }};
}

Format arrow_format() {
  return {
      .name = "arrow",
      .summary = "Arrow files and streams, with a field for each column.",
      .options = table::table_options(),
      .open =
          [](const OpenRequest& request) {
            return table::open_tables(arrow_tables(), request, shard_files(request, kArrowEndings));
          },
      .claim =
          [](const Probe& probe) {
            if (probe.is_folder) return claims::none;
            if (probe.head.starts_with("\xFF\xFF\xFF\xFF") &&
                !has_ending(probe.path, kArrowEndings)) {
              const arrow::FlatTable message = arrow::FlatTable::root(
                  std::string_view(probe.head).substr(std::min<std::size_t>(8, probe.head.size())));
              const bool has_schema = message.number<std::uint8_t>(1) == 1 && message.table(2);
              return has_schema ? claims::content : claims::none;
            }
            return claim_by_signature(probe.head.starts_with("ARROW1"), probe, kArrowEndings);
          },
      .other_names = {"feather", "ipc"},
  };
}

}  // namespace feedline
