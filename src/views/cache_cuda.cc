#include <feedline/config.h>
#include <feedline/cuda.h>

#include "core/error.h"
#include "core/parallel.h"
#include "gpu/columns.h"
#include "views/cache.h"

namespace feedline {
namespace {

constexpr std::int64_t kUploadBytes = std::int64_t{64} << 20;

/// Its rows are views of the GPU's memory, so a batch is one launch that copies them.
class GpuCache final : public CachedView {
 public:
  GpuCache(const Dataset& base, Device device)
      : CachedView(base), gpu_(gpu::Gpu::of(device)), schema_(base.schema()), kept_(base.size()) {
    std::int64_t sample_bytes = 1;
    for (auto [name, feature] : base.schema()) {
      require(feature.is_fixed(),
              "only fields of fixed shape can be cached on a GPU, and '{}' is {}: resize it, or "
              "select the others",
              name, to_string(feature));
      sample_bytes +=
          feature.shape.elements() * static_cast<std::int64_t>(item_size(feature.dtype));
      columns_.push_back(
          gpu_->allocate(gpu::Gpu::Use::scratch, feature.dtype, feature.shape.with_front(size())));
      feature.device = device;
      schema_.set(name, feature);
    }
    Progress progress("Caching on the GPU", size());
    const std::int64_t part = std::max<std::int64_t>(kUploadBytes / sample_bytes, usable_cpus());
    for (std::int64_t first = 0; first < size(); first += part)
      upload(first, std::min(part, size() - first), progress);
  }

  const Schema& schema() const override { return schema_; }

  void read(std::int64_t index, const Context& context, Row row) const override {
    if (kept_[index] == 0) return base().read(index, context, row);
    for (std::size_t field = 0; field < row.size(); ++field) {
      if (row[field] != nullptr) row[field]->set(columns_[field].row(index));
    }
  }

 private:
  void upload(std::int64_t first, std::int64_t count, Progress& progress) {
    Table table(schema_, count, BufferPool::shared());
    gpu::Columns on_gpu(gpu_, schema_, table);
    parallel_runs(count, usable_cpus(), progress, [&](auto begin, auto end) {
      Table::Writer writer(table);
      for (auto row = begin; row < end; ++row) {
        const std::int64_t index = first + row;
        try {
          writer.read(base(), index, {.position = index}, row);
        } catch (const DataError&) {
          continue;
        }
        for (std::size_t field = 0; field < columns_.size(); ++field)
          on_gpu.write(field, row, columns_[field].row(index).data());
        kept_[index] = 1;
      }
      progress.advance(end - begin);
    });
    on_gpu.finish();
  }

  std::shared_ptr<gpu::Gpu> gpu_;
  Schema schema_;
  std::vector<Tensor> columns_;
  std::vector<std::uint8_t> kept_;
};

}  // namespace

Dataset cache_on_gpu(const Dataset& base) {
  const Device own = gpu::device_of(base.schema());
  return Dataset(std::make_shared<GpuCache>(base, gpu::is_gpu(own) ? own : parse_device("cuda")));
}

}  // namespace feedline
