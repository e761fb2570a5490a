#include "containers/features.h"

#include <algorithm>

#include "containers/table/json.h"
#include "core/boxes.h"
#include "core/bytes.h"
#include "core/choose.h"
#include "core/error.h"
#include "core/schema.h"
#include "core/strided.h"

namespace feedline {
namespace {

void flatten(const Value& value, std::vector<Tensor>& numbers, DType dtype) {
  if (value.is<Value::List>()) {
    for (const Value& item : value.list()) flatten(item, numbers, dtype);
  } else if (value.is<double>()) {
    numbers.push_back(Tensor::scalar(value.number()).to(dtype));
  } else {
    numbers.push_back(
        Tensor::scalar(value.is<bool>() ? value.boolean() : value.integer()).to(dtype));
  }
}

Tensor default_from(const Value& value, const Feature& feature) {
  if (feature.dtype == DType::json) return Tensor::json(to_json(value));
  if (is_string(feature.dtype) && feature.shape.rank() == 1) {
    const std::vector<std::string> items =
        value.is<Value::List>() ? value.strings() : std::vector<std::string>();
    return Tensor::strings(feature.dtype,
                           std::vector<std::string_view>(items.begin(), items.end()));
  }
  if (value.is<std::string>()) {
    const Schema::Entry field{"default", feature};
    Slot slot(field);
    write_bytes(value.string(), slot);
    return slot.take();
  }
  std::vector<Tensor> numbers;
  flatten(value, numbers, feature.dtype);
  // One number fills a fixed shape, and leaves a variable one empty.
  const std::int64_t count = value.is<Value::List>()    ? std::ssize(numbers)
                             : feature.shape.is_fixed() ? feature.shape.elements()
                                                        : 0;
  Tensor result = Tensor::empty(feature.dtype, fit_shape(feature, count));
  if (!value.is<Value::List>()) fill_with(result.bytes(), numbers[0].bytes());
  for (std::size_t i = 0; value.is<Value::List>() && i < numbers.size(); ++i) {
    std::ranges::copy(numbers[i].bytes(), result.data() + (i * item_size(feature.dtype)));
  }
  return result;
}

Feature parse_feature(const Value::Map& parts) {
  Feature feature{parse_dtype(parts["dtype"].string())};
  if (parts.contains("shape")) {
    for (const Value& extent : parts["shape"].list())
      feature.shape.push_back(extent.is_null() ? kVariable : std::max(extent.integer(), kVariable));
  }
  if (feature.dtype == DType::bytes && feature.shape.rank() == 0) feature = Feature::bytes();
  require(feature.dtype != DType::any && feature.dtype != DType::none &&
              (!is_string(feature.dtype) || feature.shape.rank() <= 1),
          "{} cannot be declared", to_string(feature));
  if (parts.contains("box_format") && !parts["box_format"].is_null()) {
    feature.box_format =
        choose<BoxFormat>("box_format", parts["box_format"].string(), kBoxFormatNames);
  }
  if (parts.contains("per_object") && !parts["per_object"].is_null()) {
    feature.per_object = parts["per_object"].boolean();
    feature.per_image = !feature.per_object;
  }
  if (parts.contains("default") && !parts["default"].is_null())
    feature.default_value = parse_default(parts["default"], feature);
  return feature;
}

}  // namespace

Tensor parse_default(const Value& value, const Feature& feature) try {
  return default_from(value, feature);
} catch (const DataError& error) {
  fail<OptionError>("its default does not fit: {}", error.what());
}

OptionSpec features_option() {
  return {"features",
          OptionType::json,
          {},
          "Declares fields, each by dtype, shape and default. The others are inferred."};
}

Schema declared_features(const Options& options) {
  Schema schema;
  if (options["features"].is_null()) return schema;
  for (const auto& field : options["features"].map()) {
    schema.set(field.name, with_context(fmt::format("feature '{}'", field.name),
                                        [&] { return parse_feature(field.value.map()); }));
  }
  return schema;
}

Shape fit_shape(const Feature& feature, std::int64_t count) {
  Shape shape = feature.shape;
  const auto* open = std::ranges::find(shape, kVariable);
  if (open != shape.end()) {
    const std::size_t axis = open - shape.begin();
    shape[axis] = 1;
    shape[axis] = shape.elements() > 0 ? count / shape.elements() : 0;
  }
  if (!shape.is_fixed() || shape.elements() != count) {
    fail<DataError>(
        "it has {} values, which do not make {}: declare it with features=, with None for an "
        "extent that varies",
        count, to_string(feature));
  }
  return shape;
}

Shape fit_shape(const Slot& slot, std::int64_t count) {
  const Feature& feature = slot.feature();
  if (!slot.admits_any_extents() || !feature.shape.is_fixed() || feature.shape.rank() == 0)
    return fit_shape(feature, count);
  return fit_shape({feature.dtype, feature.shape.without_front().with_front(kVariable)}, count);
}

void write_bytes(std::string_view bytes, Slot& slot) {
  const Feature& feature = slot.feature();
  if (feature.dtype == DType::json) {
    table::require_json(bytes);
    return slot.set(Tensor::json(bytes));
  }
  if (is_string(feature.dtype)) {
    return slot.set(feature.shape.rank() == 0 ? Tensor::text(bytes)
                                              : Tensor::strings(feature.dtype, {&bytes, 1}));
  }
  const std::size_t item = item_size(feature.dtype);
  if (item == 0 || bytes.size() % item != 0)
    fail<DataError>("its {} bytes are no whole number of {}", bytes.size(),
                    to_string(feature.dtype));
  std::ranges::copy(
      as_bytes(bytes),
      slot.allocate(fit_shape(slot, static_cast<std::int64_t>(bytes.size() / item))).begin());
}

void write_default(Slot& slot) {
  if (!slot.feature().default_value)
    fail<DataError>("it is missing: give it a default with features=, or select() the others");
  slot.set(slot.feature().default_value);
}

void refuse_unseen_field(std::string_view name, Row row, std::string_view other_cure) {
  if (std::ranges::find(row, nullptr) != row.end()) return;
  fail<DataError>(
      "it has '{}', which the first {} samples lack: declare that with features=, with a default{}",
      name, SchemaInference::kSamples, other_cure);
}

Schema on_device(const Schema& schema, Device device) {
  Schema placed;
  for (auto [name, feature] : schema) {
    feature.device = device;
    placed.append(name, feature);
  }
  return placed;
}

}  // namespace feedline
