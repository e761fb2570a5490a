#include "loader/batch/job.h"

#include <feedline/cuda.h>

#include <algorithm>
#include <array>

#include "core/error.h"
#include "loader/batch/padding.h"
#include "loader/batch/sparse.h"
#include "loader/schedule/reads.h"

namespace feedline {
namespace {

constexpr std::int64_t kMostStandInTries = 10'000;
constexpr std::size_t kFewestToGather = 8;

std::size_t bytes_in(const Column& column) {
  if (const auto* stacked = std::get_if<Tensor>(&column)) return stacked->bytes().size();
  std::size_t total = 0;
  for (const Tensor& item : std::get<1>(column)) total += item.bytes().size();
  return total;
}

Tensor fill_for(const std::string& name, const Feature& feature, double value) {
  require(item_size(feature.dtype) != 0, "cannot pad field '{}', which is {}", name,
          to_string(feature));
  if (value == 0) {
    Tensor zero = Tensor::empty(feature.dtype, {});
    std::ranges::fill(zero.bytes(), std::byte{0});
    return zero;
  }
  try {
    return Tensor::scalar(value).to(feature.dtype);
  } catch (const DataError& error) {
    fail<OptionError>("cannot pad field '{}': {}", name, error.what());
  }
}

void plan_gathering(const Reader& reader, std::span<const Draw> draws, ReadPlan& reads) {
  reads.clear();
  // Workers take many rows at a time only where samples are tiny.
  if (draws.size() < kFewestToGather) return;
  plan_reads(reader, draws.first(1), reads);
  if (!reads.stretches().empty()) plan_reads(reader, draws.subspan(1), reads);
}

/// Null for the host.
std::shared_ptr<const Schema> with_images_on(Device device, const Schema& schema) {
  if (!gpu::is_gpu(device)) return nullptr;
  auto placed = std::make_shared<Schema>();
  for (auto [name, feature] : schema) {
    if (feature.layout != Layout::none && !gpu::is_gpu(feature.device)) feature.device = device;
    placed->append(name, feature);
  }
  return placed;
}

}  // namespace

BatchRecipe::BatchRecipe(Dataset source, const LoaderOptions& options)
    : dataset(std::move(source)),
      placed_schema(with_images_on(options.device, dataset.schema())),
      schema(placed_schema ? *placed_schema : dataset.schema()),
      sends_all(gpu::is_gpu(options.device)),
      skips_bad_data(options.on_error == OnError::skip),
      with_index(options.with_index),
      has_batch_axis(options.batch_size || options.batch_sampler),
      fills(dataset.schema().size()),
      pool(std::make_shared<BufferPool>(0)) {
  const Device card = gpu::device_of(schema);
  require(!sends_all || !gpu::is_gpu(card) || card == options.device,
          "the dataset's fields are on {}, and not on {}", to_string(card),
          to_string(options.device));
  if (sends_all || gpu::is_gpu(card)) gpu = gpu::Gpu::of(sends_all ? options.device : card);
  for (const auto& [name, value] : options.pad) {
    fills[schema.position(name)] = fill_for(name, schema[name], value);
    if (!gpu::is_gpu(schema[name].device)) ragged.push_back(schema.position(name));
    require(!schema.contains(name + "_shape"), "padding adds '{}_shape', which is a field already",
            name);
  }
  require(
      !with_index || !(schema.contains("index") || schema.contains("valid")),
      "with_index adds 'index' and 'valid', so the dataset's field of that name must be renamed");
}

Tensor BatchRecipe::allocate(DType dtype, const Shape& shape) const {
  return sends_all ? gpu->allocate(gpu::Gpu::Use::pinned, dtype, shape)
                   : allocate_stacked(dtype, shape, *pool);
}

Job::Job(std::shared_ptr<const BatchRecipe> recipe, std::shared_ptr<const EpochPlan> plan,
         std::int64_t step)
    : recipe_(std::move(recipe)),
      plan_(std::move(plan)),
      step_(step),
      rows_(plan_->rows(step)),
      table_(recipe_->schema, rows_, std::bind_front(&BatchRecipe::allocate, recipe_.get()),
             recipe_->ragged),
      on_gpu_(recipe_->gpu ? std::make_unique<gpu::Columns>(recipe_->gpu, recipe_->schema, table_)
                           : nullptr),
      index_(allocate_stacked(DType::int64, {rows_}, *recipe_->pool)),
      valid_(allocate_stacked(DType::boolean, {rows_}, *recipe_->pool)),
      first_failure_(rows_) {}

void Job::fill(std::int64_t begin, std::int64_t end, storage::Gatherer& gatherer,
               std::chrono::steady_clock::duration& transform_time) noexcept {
  std::int64_t row = begin;
  try {
    Table::Writer writer(table_);
    std::array<Draw, storage::Gatherer::kMostReads> draws;
    ReadPlan reads;
    while (row < end) {
      const std::span group = std::span(draws).first(std::min(end - row, std::ssize(draws)));
      for (std::int64_t next = row; Draw & draw : group) draw = plan_->draw(step_, next++);
      plan_gathering(*recipe_->dataset.reader(), group, reads);
      gatherer.gather(reads);
      for (Draw& draw : group) {
        if (row >= first_failure_.load(std::memory_order_relaxed)) return;
        draw.context.gatherer = &gatherer;
        draw.context.transform_time = &transform_time;
        draw.context.allows_gpu_jpeg = allows_gpu_jpeg_;
        fill_row(writer, draw, row);
        ++row;
      }
    }
  } catch (...) {
    fail_at(row);
  }
}

void Job::fill_row(Table::Writer& writer, Draw draw, std::int64_t row) {
  try {
    writer.read(*recipe_->dataset.reader(), draw.index, draw.context, row);
  } catch (const DataError& error) {
    if (!recipe_->skips_bad_data) throw;
    if (draw.valid) {
      const std::scoped_lock lock(mutex_);
      skipped_.emplace(row, SkippedSample{draw.index, draw.context.epoch, error.what()});
    }
    draw.index = with_context(error.what(), [&] { return read_stand_in(writer, draw, row); });
    draw.valid = false;
  }
  if (on_gpu_) on_gpu_->take(row);
  index_.span<std::int64_t>()[row] = draw.index;
  valid_.span<bool>()[row] = draw.valid;
}

std::int64_t Job::read_stand_in(Table::Writer& writer, const Draw& bad, std::int64_t row) {
  const Reader& reader = *recipe_->dataset.reader();
  const Permutation candidates(reader.size(), bad.context.random().fork_named("stand-in"));
  const std::int64_t tries = std::min(reader.size(), kMostStandInTries);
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
  fail<DataError>("it cannot be skipped: none of {} samples is sound enough to stand in", tries);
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
    if (!on_gpu_ || finish_on_gpu()) batch_ = assemble();
  } catch (...) {
    fail_at(0);
  }
}

bool Job::finish_on_gpu() try {
  on_gpu_->finish();
  return true;
} catch (const gpu::JpegRefused&) {
  on_gpu_ = std::make_unique<gpu::Columns>(recipe_->gpu, recipe_->schema, table_);
  storage::Gatherer gatherer;
  std::chrono::steady_clock::duration transform_time{};
  allows_gpu_jpeg_ = false;
  fill(0, rows_, gatherer, transform_time);
  if (first_failure_ < rows_) return false;
  on_gpu_->finish();
  return true;
}

Column Job::deliver(Column column) {
  const auto send = [&](Tensor& value) {
    if (!gpu::is_gpu(value.device()) && !is_string(value.dtype()))
      value = on_gpu_->work().upload(value);
  };
  auto* stacked = std::get_if<Tensor>(&column);
  if (recipe_->sends_all)
    std::ranges::for_each(
        stacked != nullptr ? std::span(stacked, 1) : std::span(std::get<1>(column)), send);
  if (recipe_->has_batch_axis) return column;
  return stacked != nullptr ? stacked->row(0) : std::get<1>(column)[0];
}

Batch Job::assemble() {
  Named<Column> columns;
  const auto add = [&](std::string name, Column column) {
    bytes_ += bytes_in(column);
    columns.append(std::move(name), deliver(std::move(column)));
  };
  const Schema& schema = recipe_->schema;
  for (std::size_t field = 0; field < schema.size(); ++field) {
    const std::string& name = schema.at(field).name;
    Column column = std::move(table_.column(field));
    if (const Tensor& fill = recipe_->fills[field]) {
      Padded padded =
          pad_column(column, fill, *recipe_->pool, on_gpu_ ? &on_gpu_->work() : nullptr);
      add(name, std::move(padded.values));
      add(name + "_shape", std::move(padded.shapes));
    } else if (schema.at(field).value.sparse && recipe_->has_batch_axis) {
      add(name, to_csr(std::get<1>(column), *recipe_->pool));
    } else {
      add(name, std::move(column));
    }
  }
  if (recipe_->with_index) {
    add("index", index_);
    add("valid", valid_);
  }
  if (on_gpu_) on_gpu_->work().run();
  on_gpu_.reset();
  if (!recipe_->has_batch_axis) return {std::move(columns), index_.row(0), valid_.row(0)};
  return {std::move(columns), index_, valid_};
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
