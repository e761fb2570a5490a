#pragma once

#include <feedline/reader.h>
#include <feedline/schema.h>

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "core/batched.h"
#include "core/buffer_pool.h"
#include "core/row.h"

namespace feedline {

/// Columns for a number of samples. Many threads may fill it at once, each with its own Writer and
/// its own rows.
class Table {
 public:
  using Allocate = std::function<Tensor(DType, const Shape&)>;

  /// `schema` must outlive the table. Fields that belong on a GPU are kept as lists. So are the
  /// `ragged` ones, whose samples may have any extents.
  Table(const Schema& schema, std::int64_t rows, const Allocate& allocate,
        std::vector<std::size_t> ragged = {});
  Table(const Schema& schema, std::int64_t rows, BufferPool& pool);

  class Writer {
   public:
    explicit Writer(Table& table);

    /// Reads a sample of `reader`, whose schema is the table's, straight into `row`. A batched
    /// value may stay a null tensor until `finish`.
    void read(const Reader& reader, std::int64_t index, const Context& context, std::int64_t row);
    /// Computes the batched values that it has left.
    void finish() { batched_.compute(); }
    /// Or leaves them to be computed with those of other writers, at the latest by `Table::finish`.
    void hand_over();

   private:
    Table& table_;
    std::vector<Slot> slots_;
    std::vector<Slot*> pointers_;
    BatchedValues batched_;
  };

  /// After all writers have handed over.
  void finish() { batched_.compute(); }

  Column& column(std::size_t field) { return columns_[field]; }
  const Column& column(std::size_t field) const { return columns_[field]; }

  /// Lets a field that is kept as a list hold pending values of one class. Call it before making a
  /// Writer.
  void accept_pending(std::size_t field, PendingType type);
  /// What a row holds in place of its tensor, or null.
  std::shared_ptr<Pending> take_pending(std::size_t field, std::int64_t row);

 private:
  struct PendingColumn {
    PendingType type;
    std::vector<std::shared_ptr<Pending>> rows;
  };

  const Schema& schema_;
  std::vector<std::size_t> ragged_;
  std::vector<Column> columns_;
  std::vector<std::size_t> row_bytes_;
  std::map<std::size_t, PendingColumn> pending_;
  std::unique_ptr<std::mutex> batched_mutex_ = std::make_unique<std::mutex>();
  BatchedValues batched_;
};

/// An uninitialised array of many samples, which may be larger than `max_sample_bytes`.
Tensor allocate_stacked(DType dtype, const Shape& shape, BufferPool& pool);

}  // namespace feedline
