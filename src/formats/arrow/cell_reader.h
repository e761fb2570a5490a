#pragma once

#include <cstdint>
#include <utility>

#include "containers/table/cell_writer.h"
#include "formats/arrow/batch.h"

namespace feedline::arrow {

/// Reads the values of one batch. For one thread, and valid as `Buffers` is.
class CellReader {
 public:
  /// `offset` is that of the batch's message, and `records` that of the record batch on whose
  /// behalf it is read.
  CellReader(const ArrowFile& file, const BatchSchema& schema, std::int64_t offset,
             std::int64_t records, table::HeldChunks& held)
      : file_(file),
        schema_(schema),
        records_(records),
        held_(held),
        buffers_(file, offset, schema, held) {}

  bool is_null(const table::Type& type, std::int64_t nth);
  void write(const table::Type& type, std::int64_t nth, table::CellWriter& out);
  /// Plans the strings of a value, or of a record, that are not read with their whole buffer.
  void plan(const table::Type& type, std::int64_t nth, ReadPlan& reads);

 private:
  using Range = std::pair<std::int64_t, std::int64_t>;

  std::int64_t integer(std::size_t field, std::size_t buffer, std::int64_t nth);
  /// The bytes or elements of a value, as a begin and an end.
  Range range_of(std::size_t field, std::int64_t nth);
  std::string_view string(std::size_t field, std::int64_t nth);
  void write_number(const table::Type& type, std::int64_t nth, table::CellWriter& out);
  void write_list(const table::Type& type, std::int64_t nth, table::CellWriter& out);
  void write_map(const table::Type& type, std::int64_t nth, table::CellWriter& out);

  const ArrowFile& file_;
  const BatchSchema& schema_;
  std::int64_t records_;
  table::HeldChunks& held_;
  Buffers buffers_;
};

}  // namespace feedline::arrow
