#include "core/schema.h"

#include <feedline/cuda.h>

#include <algorithm>
#include <exception>

#include "core/error.h"
#include "core/progress.h"

namespace feedline {
namespace {

Feature feature_of(const Tensor& value) {
  if (!is_string(value.dtype())) return {value.dtype(), value.shape()};
  if (value.shape().rank() > 0) return {value.dtype(), {kVariable}};
  return value.dtype() == DType::text ? Feature::text() : Feature::bytes();
}

/// Python gives 1 in one sample and 0.5 in the next, and a list that is empty has no type.
DType common_dtype(const Feature& a, const Feature& b) {
  if (a.shape.elements() == 0) return b.dtype;
  if (b.shape.elements() == 0 || a.dtype == b.dtype) return a.dtype;
  if (a.dtype == DType::int64 && is_float(b.dtype)) return b.dtype;
  if (b.dtype == DType::int64 && is_float(a.dtype)) return a.dtype;
  return DType::any;
}

}  // namespace

std::string to_string(const Feature& feature) {
  if (feature.dtype == DType::text && feature.shape.rank() == 0) return "str";
  const bool on_host = feature.device.kind == Device::Kind::cpu;
  return fmt::format("{} {}{}", to_string(feature.dtype), to_string(feature.shape),
                     on_host ? "" : " on " + to_string(feature.device));
}

void SchemaInference::probe(std::int64_t size,
                            const std::function<void(std::int64_t)>& observe_sample) {
  const std::int64_t count = std::min(size, kSamples);
  Progress progress("Inferring the schema", count);
  std::exception_ptr first_error;
  bool any_valid = false;
  for (std::int64_t index = 0; index < count; ++index) {
    try {
      observe_sample(index);
      any_valid = true;
    } catch (const DataError&) {
      if (!first_error) first_error = std::current_exception();
    }
    progress.advance(1);
    progress.poll();
  }
  if (first_error && !any_valid) std::rethrow_exception(first_error);
}

void SchemaInference::observe(const Sample& sample) {
  for (const auto& [name, value] : sample) {
    Feature feature = feature_of(value);
    if (seen_.contains(name) && !declared_.contains(name)) {
      Feature earlier = seen_[name];
      const std::string both = to_string(earlier) + " and " + to_string(feature);
      earlier.dtype = feature.dtype = common_dtype(earlier, feature);
      const std::optional<Feature> united = unite(earlier, feature);
      if (!united) {
        fail<OptionError>("field '{}' is both {}: give it one number of axes", name, both);
      }
      feature = *united;
    }
    seen_.set(name, feature);
  }
}

Schema SchemaInference::result() const {
  Schema schema = seen_;
  for (const auto& [name, feature] : declared_) schema.set(name, feature);
  return schema;
}

void write_sample(const Sample& sample, const Schema& schema, Row row) {
  for (const auto& [name, value] : sample) {
    if (!schema.contains(name)) {
      fail<DataError>("field '{}' is not in the schema: declare it, with a default", name);
    }
  }
  for (std::size_t field = 0; field < row.size(); ++field) {
    if (row[field] == nullptr) continue;
    const auto& [name, feature] = schema.at(field);
    const auto found = sample.find(name);
    if (!found && !feature.default_value) {
      fail<DataError>("field '{}' is missing: declare it with a default", name);
    }
    row[field]->set(found ? sample.at(*found).value : feature.default_value);
  }
}

}  // namespace feedline
