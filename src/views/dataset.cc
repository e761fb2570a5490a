#include <feedline/config.h>
#include <feedline/dataset.h>

#include <algorithm>

#include "core/error.h"
#include "core/parallel.h"
#include "core/row.h"
#include "core/secrets.h"
#include "core/table.h"
#include "gpu/columns.h"
#include "views/cache.h"

namespace feedline {
namespace {

Sample read_now(const Reader& reader, std::int64_t index, const Context& context) {
  require(context.epoch >= 0, "epoch must not be negative, got {}", context.epoch);
  Sample sample = read_sample(reader, index, context);
  for (const auto& [name, feature] : reader.schema()) {
    if (gpu::is_gpu(feature.device)) sample.set(name, gpu::copy_to(feature.device, sample[name]));
  }
  return sample;
}

}  // namespace

Sample Dataset::operator[](std::int64_t index) const { return sample(index); }

Sample Dataset::sample(std::int64_t index, std::uint64_t seed, std::int64_t epoch) const {
  index = checked_index(index, size());
  return read_now(*reader_, index, {seed, epoch, index});
}

std::vector<Sample> Dataset::samples(std::span<const std::int64_t> indices, std::uint64_t seed,
                                     std::int64_t epoch) const {
  std::vector<Sample> result(indices.size());
  Progress progress("Reading samples", std::ssize(indices));
  parallel_runs(std::ssize(indices), usable_cpus(), progress, [&](auto begin, auto end) {
    for (auto place = begin; place < end; ++place)
      result[place] =
          read_now(*reader_, checked_index(indices[place], size()), {seed, epoch, place});
    progress.advance(end - begin);
  });
  return result;
}

std::string Dataset::source(std::int64_t index) const {
  index = checked_index(index, size());
  // The fields of a zipped sample lie in several places.
  std::vector<std::string> places;
  std::string all;
  for (std::size_t field = 0; field < schema().size(); ++field) {
    std::string place = source_of(*reader_, index, field);
    if (std::ranges::find(places, place) != places.end()) continue;
    all += places.empty() ? place : " + " + place;
    places.push_back(std::move(place));
  }
  return printable(without_secrets(std::move(all)));
}

std::string Dataset::explain() const {
  Explanation explanation;
  explanation.add_reader(*reader_, Explanation::all_fields(*reader_));
  return explanation.text();
}

Column Dataset::column(std::string_view field) const {
  const Dataset alone = select({std::string(field)});
  Table table(alone.schema(), size(), BufferPool::shared());
  std::optional<gpu::Columns> on_gpu;
  if (const Device device = gpu::device_of(alone.schema()); gpu::is_gpu(device))
    on_gpu.emplace(gpu::Gpu::of(device), alone.schema(), table);
  Progress progress("Reading " + std::string(field), size());
  parallel_runs(size(), usable_cpus(), progress, [&](auto begin, auto end) {
    Table::Writer writer(table);
    for (auto index = begin; index < end; ++index) {
      writer.read(*alone.reader(), index, {.position = index}, index);
      if (on_gpu) on_gpu->take(index);
    }
    writer.finish();
    progress.advance(end - begin);
  });
  if (on_gpu) on_gpu->finish();
  return std::move(table.column(0));
}

Dataset Dataset::cache(Cache where, std::string_view key) const {
  require(
      !reader_->is_random(),
      "cannot cache after a random op or a mix, since every epoch would be the same: cache first");
  if (where == Cache::cuda) return cache_on_gpu(*this);
  require_on_host(schema(), "cache in memory or on disk");
  return where == Cache::memory ? cache_in_memory(*this) : cache_on_disk(*this, key);
}

}  // namespace feedline
