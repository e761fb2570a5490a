#include "loader/batch/job.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "loader/schedule/reads.h"

namespace feedline {
namespace {

constexpr std::int64_t kMostReplacementTries = 10'000;
constexpr std::size_t kFewestToGather = 8;

std::size_t bytes_in(const Column& column) {
  if (const auto* stacked = std::get_if<Tensor>(&column)) return stacked->bytes().size();
  std::size_t total = 0;
  for (const Tensor& item : std::get<1>(column)) total += item.bytes().size();
  return total;
}

void plan_gathering(const Reader& reader, std::span<const Draw> draws, ReadPlan& reads) {
  reads.clear();
  // Workers take many rows at a time only where samples are tiny.
  if (draws.size() < kFewestToGather) return;
  plan_reads(reader, draws.first(1), reads);
  if (!reads.stretches().empty()) plan_reads(reader, draws.subspan(1), reads);
}

}  // namespace

Job::Job(std::shared_ptr<const BatchSpec> spec, std::shared_ptr<const EpochPlan> plan,
         std::int64_t step)
    : spec_(std::move(spec)),
      plan_(std::move(plan)),
      step_(step),
      rows_(plan_->rows(step)),
      table_(spec_->schema, rows_, std::bind_front(&BatchSpec::allocate, spec_.get()),
             spec_->ragged),
      on_gpu_(spec_->delivery.gpu()
                  ? std::make_unique<gpu::Columns>(spec_->delivery.gpu(), spec_->schema, table_)
                  : nullptr),
      index_(allocate_stacked(DType::int64, {rows_}, *spec_->pool)),
      valid_(allocate_stacked(DType::boolean, {rows_}, *spec_->pool)),
      first_failure_(rows_) {}

void Job::fill(std::int64_t begin, std::int64_t end, storage::Gatherer& gatherer,
               std::chrono::steady_clock::duration& transform_time) noexcept {
  std::int64_t row = begin;
  GpuStats gpu_stats;
  try {
    Table::Writer writer(table_);
    std::array<Draw, storage::Gatherer::kMostReads> draws;
    ReadPlan reads;
    while (row < end) {
      const std::span group = std::span(draws).first(std::min(end - row, std::ssize(draws)));
      for (std::int64_t next = row; Draw & draw : group) draw = plan_->draw(step_, next++);
      plan_gathering(*spec_->dataset.reader(), group, reads);
      gatherer.gather(
          reads, static_cast<double>(group.size()) / static_cast<double>(spec_->dataset.size()));
      for (Draw& draw : group) {
        if (row >= first_failure_.load(std::memory_order_relaxed)) return;
        draw.context.gatherer = &gatherer;
        draw.context.transform_time = &transform_time;
        draw.context.gpu_stats = &gpu_stats;
        fill_row(writer, draw, row);
        ++row;
      }
    }
    writer.hand_over();
  } catch (...) {
    fail_at(std::min(row, end - 1));
  }
  if (!on_gpu_) return;
  const std::scoped_lock lock(mutex_);
  gpu_stats_ += gpu_stats;
}

void Job::fill_row(Table::Writer& writer, Draw draw, std::int64_t row) {
  try {
    writer.read(*spec_->dataset.reader(), draw.index, draw.context, row);
  } catch (const DataError& error) {
    if (!spec_->skips_bad_data) throw;
    if (draw.valid) {
      const std::scoped_lock lock(mutex_);
      skipped_.emplace(row, SkippedSample{draw.index, draw.context.epoch, error.what()});
    }
    draw.index = with_context(error.what(), [&] { return read_replacement(writer, draw, row); });
    draw.valid = false;
  }
  if (on_gpu_) on_gpu_->take(row);
  index_.span<std::int64_t>()[row] = draw.index;
  valid_.span<bool>()[row] = draw.valid;
}

std::int64_t Job::read_replacement(Table::Writer& writer, const Draw& bad, std::int64_t row) {
  const Reader& reader = *spec_->dataset.reader();
  const Permutation candidates(reader.size(), bad.context.random().fork_named("stand-in"));
  const std::int64_t tries = std::min(reader.size(), kMostReplacementTries);
  for (std::int64_t attempt = 0; attempt < tries && row < first_failure_; ++attempt) {
    const std::int64_t index = candidates(attempt);
    if (index == bad.index) continue;
    try {
      writer.read(reader, index, bad.context, row);
      return index;
    } catch (const DataError&) {
      continue;  // It is reported when its own turn comes.
    }
  }
  fail<DataError>("it cannot be skipped: none of the {} samples tried in its place is valid",
                  tries);
}

void Job::fail_at(std::int64_t row) {
  const std::scoped_lock lock(mutex_);
  for (std::int64_t first = first_failure_; row < first;) {
    if (first_failure_.compare_exchange_weak(first, row)) {
      error_ = std::current_exception();
      return;
    }
  }
}

void Job::finish() noexcept {
  if (first_failure_ < rows_) return;
  try {
    table_.finish();
    if (on_gpu_) on_gpu_->finish();
    batch_ = assemble();
  } catch (...) {
    fail_at(0);
  }
}

Batch Job::assemble() {
  Collation batch{*spec_->pool, on_gpu_ ? &on_gpu_->work() : nullptr};
  batch.columns.reserve(spec_->schema.size());
  for (std::size_t field = 0; field < spec_->schema.size(); ++field) {
    spec_->collators[field]->collate(spec_->schema.at(field).name, std::move(table_.column(field)),
                                     batch);
  }
  if (!spec_->batch_ops.empty()) {
    spec_->batch_ops.run({batch.columns, index_.span<std::int64_t>(), valid_.span<bool>()},
                         plan_->draw(step_, 0).context.random());
  }
  if (spec_->with_index) {
    batch.columns.push_back({"index", index_});
    batch.columns.push_back({"valid", valid_});
  }
  for (const auto& [name, column] : batch.columns) bytes_ += bytes_in(column);
  Batch delivered = spec_->delivery.deliver(std::move(batch), index_, valid_);
  if (on_gpu_) gpu_stats_ += on_gpu_->work().stats();
  on_gpu_.reset();
  return delivered;
}

Batch Job::take() {
  if (!batch_) std::rethrow_exception(std::exchange(error_, nullptr));
  Batch batch = std::move(*batch_);
  batch_.reset();
  return batch;
}

std::vector<SkippedSample> Job::skipped() const {
  std::vector<SkippedSample> in_order;
  in_order.reserve(skipped_.size());
  for (const auto& [row, sample] : skipped_) in_order.push_back(sample);
  return in_order;
}

}  // namespace feedline
