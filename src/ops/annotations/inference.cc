#include "ops/annotations/inference.h"

#include <feedline/cuda.h>
#include <feedline/image.h>

#include <algorithm>
#include <set>

#include "containers/signature.h"
#include "core/bytes.h"
#include "core/error.h"
#include "core/features.h"
#include "core/row.h"
#include "core/schema.h"

namespace feedline {
namespace {

constexpr std::int64_t kFilesInspected = 8;

bool is_file(const Feature& feature) {
  return feature.dtype == DType::uint8 && feature.shape.rank() == 1;
}

bool has_channels(const Feature& feature) {
  const std::int64_t last = feature.shape[feature.shape.rank() - 1];
  return feature.layout != Layout::none || last == 1 || last == 3 || last == 4;
}

/// A field of a sample as its format gives it, if that is an image's file.
Tensor image_file(const Dataset& dataset, std::int64_t index, const std::string& field) try {
  const Reader::Location found =
      dataset.reader()->locate(index, dataset.schema().position(field), 0);
  const Schema& schema = found.reader->schema();
  if (found.field >= schema.size() || !is_file(schema.at(found.field).value)) return {};
  const Tensor file = read_field(*found.reader, found.index, found.field, {});
  return media::image_format(as_text(file.bytes())) ? file : Tensor();
} catch (const DataError&) {
  return {};
}

bool holds_image_files(const Dataset& dataset, const std::string& field) try {
  const Tensor first = cuda::to_host(dataset.select({field})[0][field]);
  return media::image_format(as_text(first.bytes())).has_value();
} catch (const DataError&) {
  return true;
}

Tensor decoded(const Tensor& file, image::Mode mode) try {
  const OpPtr decode = image::decode({.mode = mode});
  const Schema::Entry field{"", decode->output(Feature::bytes())};
  Slot slot(field);
  decode->apply(file, Random(0), slot);
  return slot.take();
} catch (const DataError&) {
  return {};
}

}  // namespace

std::vector<std::string> image_fields(const Dataset& dataset, const std::string& mapped) {
  std::vector<std::string> images;
  std::vector<std::string> planes;
  for (const auto& [name, feature] : dataset.schema()) {
    if (annotation_of(feature) != Annotation::none || feature.per_object) continue;
    if (feature.shape.rank() == 2) planes.push_back(name);
    const bool is_encoded =
        is_file(feature) &&
        (name == mapped || (dataset.size() > 0 && holds_image_files(dataset, name)));
    if (is_encoded || (feature.shape.rank() > 2 && (name == mapped || has_channels(feature))))
      images.push_back(name);
  }
  return images.empty() ? planes : images;
}

std::vector<std::string> fields_following(const Dataset& dataset, const std::string& boxes,
                                          std::vector<std::string> candidates) {
  std::set<std::int64_t> counts;
  SchemaInference::probe(candidates.empty() ? 0 : dataset.size(), [&](std::int64_t index) {
    if (candidates.empty()) return;
    std::vector<std::string> fields = candidates;
    fields.push_back(boxes);
    const Sample sample = dataset.select(fields)[index];
    const std::int64_t count = sample[boxes].shape()[0];
    counts.insert(count);
    std::erase_if(candidates,
                  [&](const std::string& name) { return sample[name].shape()[0] != count; });
  });
  if (counts.size() == 1 && !candidates.empty()) {
    fail<OptionError>(
        "field '{}' has as many rows as there are boxes, {} in each of the first samples: declare "
        "it as Feature(..., per_object=True), or per_object=False if its rows are not the objects'",
        candidates[0], *counts.begin());
  }
  return candidates;
}

void require_class_values(const Dataset& dataset, const std::string& mask) {
  if (dataset.schema()[mask].white == 0) return;
  for (std::int64_t index = 0; index < std::min(dataset.size(), kFilesInspected); ++index) {
    const Tensor file = image_file(dataset, index, mask);
    const Tensor stored = file ? decoded(file, image::Mode::unchanged) : Tensor();
    if (!stored || stored.shape()[2] != 1) continue;
    require(std::ranges::equal(stored.bytes(), decoded(file, image::Mode::gray).bytes()),
            "field '{}': {} holds class numbers, which decoding has turned into colours: decode "
            "masks with mode=\"unchanged\"",
            mask, source_of(*dataset.reader(), index, dataset.schema().position(mask)));
  }
}

}  // namespace feedline
