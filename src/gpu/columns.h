#pragma once

#include <feedline/schema.h>

#include <mutex>
#include <vector>

#include "core/table.h"
#include "gpu/pending.h"

namespace feedline::gpu {

/// The GPU that a schema's fields lie on, or the CPU. Two GPUs are an OptionError.
Device device_of(const Schema& schema);

/// Moves a table's fields that belong on a GPU there, row by row. Many threads `take` distinct
/// rows, and then one calls `finish`.
class Columns {
 public:
  /// `schema` is the table's, and both must outlive this. Make it before the table's writers.
  Columns(std::shared_ptr<Gpu> gpu, const Schema& schema, Table& table);

  Work& work() { return work_; }
  /// Once the row has been read.
  void take(std::int64_t row);
  /// In place of `take`, for one fixed field: its value will go to `out`.
  void write(std::size_t field, std::int64_t row, std::byte* out);
  /// Runs the work, and leaves the fixed fields stacked in the table.
  void finish();

 private:
  std::shared_ptr<PendingTensor> take_pending(std::size_t field, std::int64_t row);
  /// Allocates on first use, and so on a worker: that may have to wait for the consumer's stream.
  std::byte* stacked(std::size_t field, std::int64_t rows);

  const Schema& schema_;
  Table& table_;
  Work work_;
  std::mutex mutex_;
  std::vector<Tensor> stacked_;
};

/// Stacks tensors of a GPU, each in the corner of a row that is otherwise `fill`, once `work`
/// runs.
Tensor pad(Work& work, const std::vector<Tensor>& rows, const Shape& largest, const Tensor& fill);

}  // namespace feedline::gpu
