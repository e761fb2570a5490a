#include "loader/batch/batch_spec.h"

#include <set>

#include "core/error.h"
#include "core/table.h"
#include "loader/options.h"

namespace feedline {
namespace {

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

BatchSpec::BatchSpec(Dataset source, const LoaderOptions& options)
    : dataset(std::move(source)),
      gpu_schema(
          with_images_on(options.batch_ops.empty() ? options.device : Device(), dataset.schema())),
      schema(gpu_schema ? *gpu_schema : dataset.schema()),
      batch_ops(schema, options),
      delivery(schema, options.device, has_batch_axis(options)),
      skips_bad_data(options.on_error == OnError::skip),
      with_index(options.with_index),
      pool(std::make_shared<BufferPool>(0)) {
  std::set<std::string> added;
  for (const auto& [name, pad] : options.pad) {
    for (const std::string& field : {name + "_shape", pad.mask}) {
      require(field.empty() || (!schema.contains(field) && added.insert(field).second),
              "padding adds '{}', which is a field already", field);
    }
    if (!schema.contains(name)) detail::throw_unknown_name("field", name, schema.names());
  }
  for (std::size_t field = 0; field < schema.size(); ++field) {
    collators.push_back(collator_for(schema.at(field), options));
    if (collators.back()->admits_any_extents() && !gpu::is_gpu(schema.at(field).value.device))
      ragged.push_back(field);
  }
  require(
      !with_index || !(schema.contains("index") || schema.contains("valid")),
      "with_index adds 'index' and 'valid', so the dataset's field of that name must be renamed");
}

Tensor BatchSpec::allocate(DType dtype, const Shape& shape) const {
  return delivery.uploads() ? delivery.gpu()->allocate(gpu::Gpu::Use::pinned, dtype, shape)
                            : allocate_stacked(dtype, shape, *pool);
}

}  // namespace feedline
