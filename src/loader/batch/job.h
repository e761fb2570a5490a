#pragma once

#include <feedline/loader.h>

#include <atomic>
#include <chrono>
#include <exception>
#include <map>
#include <memory>
#include <mutex>

#include "core/table.h"
#include "gpu/columns.h"
#include "loader/batch/batch_spec.h"
#include "loader/order/epoch_plan.h"
#include "storage/prefetch/gatherer.h"

namespace feedline {

/// One batch in the making. Many threads `fill` distinct rows, and then one calls `finish`.
class Job {
 public:
  Job(std::shared_ptr<const BatchSpec> spec, std::shared_ptr<const EpochPlan> plan,
      std::int64_t step);

  const EpochPlan& plan() const { return *plan_; }
  std::int64_t step() const { return step_; }
  std::int64_t rows() const { return rows_; }

  /// These two keep any error for `take`.
  void fill(std::int64_t begin, std::int64_t end, storage::Gatherer& gatherer,
            std::chrono::steady_clock::duration& transform_time) noexcept;
  void finish() noexcept;
  /// Makes `fill` return after the sample that it is at. Thread-safe.
  void cancel() { first_failure_ = -1; }

  /// After `finish`: the batch, or the error of the first row that failed.
  Batch take();
  std::vector<SkippedSample> skipped() const;
  const GpuStats& gpu_stats() const { return gpu_stats_; }
  std::size_t bytes() const { return bytes_; }

 private:
  void fill_row(Table::Writer& writer, Draw draw, std::int64_t row);
  /// Returns the sample that it read in place of the bad one.
  std::int64_t read_replacement(Table::Writer& writer, const Draw& bad, std::int64_t row);
  void fail_at(std::int64_t row);
  /// Collates the fields, and then delivers them.
  Batch assemble();

  std::shared_ptr<const BatchSpec> spec_;
  std::shared_ptr<const EpochPlan> plan_;
  std::int64_t step_;
  std::int64_t rows_;
  Table table_;
  std::unique_ptr<gpu::Columns> on_gpu_;
  Tensor index_;
  Tensor valid_;
  std::optional<Batch> batch_;
  std::size_t bytes_ = 0;

  /// Rows past this one need not be read.
  std::atomic<std::int64_t> first_failure_;
  std::mutex mutex_;
  std::exception_ptr error_;
  GpuStats gpu_stats_;
  std::map<std::int64_t, SkippedSample> skipped_;  // By row.
};

}  // namespace feedline
