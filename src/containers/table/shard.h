#pragma once

#include <memory>
#include <string_view>

#include "containers/sharded.h"
#include "containers/table/cell_writer.h"
#include "containers/table/held_chunks.h"
#include "containers/table/type.h"

namespace feedline::table {

/// Reads the cells of one row after another. For one thread, and it must not outlive its shard.
class Cursor {
 public:
  Cursor() = default;
  Cursor(const Cursor&) = delete;
  Cursor& operator=(const Cursor&) = delete;
  virtual ~Cursor() = default;

  virtual void seek(std::int64_t row) = 0;
  /// `column` leads through the shard's own type.
  virtual void read(ColumnPath column, CellWriter& out) = 0;

  HeldChunks chunks;
};

/// One file of a table.
class TableShard : public Shard {
 public:
  /// A record of its columns.
  virtual const Type& type() const = 0;
  /// The JSON in which Hugging Face describes the columns, if the file has it.
  virtual std::string_view hub_features() const { return {}; }
  /// Covers the file's path and version.
  virtual Hash identity() const = 0;

  /// `gatherer` may be null.
  virtual std::unique_ptr<Cursor> cursor(const storage::Gatherer* gatherer) const = 0;
  /// As Reader::plan_reads.
  virtual void plan_cell(std::int64_t row, ColumnPath column, ReadPlan& plan) const = 0;
};

}  // namespace feedline::table
