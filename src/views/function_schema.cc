#include "views/function_schema.h"

#include <algorithm>

#include "core/boxes.h"
#include "core/classes.h"
#include "core/features.h"
#include "media/image/feature.h"

namespace feedline {
namespace {

constexpr const char* kStep = "a function";
/// Values that stay below it are no longer levels from 0 to 255.
constexpr double kLargestScaled = 16;

bool has_meaning(const Feature& feature) {
  return annotation_of(feature) != Annotation::none || feature.per_object || feature.classes ||
         feature.layout != Layout::none || has_rate(feature);
}

double largest_of(const Tensor& value) {
  if (value.dtype() > DType::float64 || value.shape().elements() == 0) return 0;
  const Tensor floats = value.to(DType::float32);
  return std::ranges::max(floats.span<float>());
}

bool admits(const Feature& feature, const Tensor& value) {
  if (value.dtype() == DType::none) return !feature.is_fixed();
  return value.dtype() == feature.dtype && feature.shape.admits(value.shape());
}

bool keeps_channels(const Feature& origin, const Feature& form) {
  if (form.shape.rank() != origin.shape.rank()) return false;
  const auto axis = axes_of(origin.layout, origin.shape.rank()).channels;
  return !axis || form.shape[*axis] == origin.shape[*axis];
}

/// A declaration is the user's word for what the values are now.
Feature declared_over(Feature feature, const Feature& declared) {
  feature.default_value = declared.default_value;
  if (declared.box_format != BoxFormat::none) feature.box_format = declared.box_format;
  if (declared.layout != Layout::none) feature.layout = declared.layout;
  if (declared.per_object || declared.per_image) {
    feature.per_object = declared.per_object;
    feature.per_image = declared.per_image;
  }
  if (declared.annotation != Annotation::none) feature.annotation = declared.annotation;
  if (declared.image) feature.image = declared.image;
  if (declared.sample_rate != 0) feature.sample_rate = declared.sample_rate;
  if (feature.classes && feature.classes->is_outdated) feature.classes = nullptr;
  feature.changed_by.clear();
  return feature;
}

}  // namespace

bool same_value(const Tensor& a, const Tensor& b) {
  return a.dtype() == b.dtype() && a.shape() == b.shape() &&
         std::ranges::equal(a.bytes(), b.bytes());
}

FunctionSchema::FunctionSchema(const Schema& input, Schema declared)
    : input_(input), declared_(declared), forms_(std::move(declared)) {}

FunctionSchema::Change& FunctionSchema::change_of(const std::string& name) {
  const auto [entry, is_new] = changes_.try_emplace(name);
  if (!is_new || input_.contains(name)) return entry->second;
  for (const auto& [other, feature] : input_) {
    if (has_meaning(feature)) entry->second.twins.insert(other);
  }
  return entry->second;
}

void FunctionSchema::observe(const Sample& before, const Sample& after) {
  forms_.observe(after);
  for (const auto& [name, value] : after) {
    Change& change = change_of(name);
    std::erase_if(change.twins, [&, &value = value](const std::string& twin) {
      return !same_value(before[twin], value);
    });
    if (!before.contains(name)) continue;
    const Tensor& old = before[name];
    change.values |= !same_value(old, value);
    if (old.dtype() == DType::none || value.dtype() == DType::none) {
      change.form |= !admits(input_[name], value);
      continue;
    }
    change.form |= old.dtype() != value.dtype() || old.shape() != value.shape();
    change.rows |=
        old.shape().rank() == 0 || value.shape().rank() == 0 || old.shape()[0] != value.shape()[0];
    change.image_size |=
        value.shape().rank() >= 2 && !keeps_size(old.shape(), input_[name].layout, value.shape());
    if (input_[name].white != 0) change.largest = std::max(change.largest, largest_of(value));
  }
}

bool FunctionSchema::is_complete() const {
  return forms_.is_complete() && std::ranges::none_of(input_, [](const Schema::Entry& field) {
           return has_meaning(field.value) || field.value.sparse;
         });
}

Value FunctionSchema::store() const {
  Value::Map changes;
  for (const auto& [name, change] : changes_) {
    changes.append(name, Value::Map{
                             {"twins", Value::List(change.twins.begin(), change.twins.end())},
                             {"values", change.values},
                             {"form", change.form},
                             {"rows", change.rows},
                             {"image_size", change.image_size},
                             {"largest", change.largest},
                         });
  }
  return Value::Map{{"forms", forms_.store()}, {"changes", std::move(changes)}};
}

void FunctionSchema::restore(const Value& stored) {
  forms_.restore(stored.map()["forms"]);
  for (const auto& [name, value] : stored.map()["changes"].map()) {
    const Value::Map& change = value.map();
    const std::vector<std::string> twins = change["twins"].strings();
    changes_[name] = {{twins.begin(), twins.end()},   change["values"].boolean(),
                      change["form"].boolean(),       change["rows"].boolean(),
                      change["image_size"].boolean(), change["largest"].number()};
  }
}

std::string FunctionSchema::origin_of(const std::string& name) const {
  if (input_.contains(name)) return name;
  const auto found = changes_.find(name);
  return found == changes_.end() || found->second.twins.size() != 1 ? ""
                                                                    : *found->second.twins.begin();
}

bool FunctionSchema::is_left_behind(const std::string& name) const {
  const std::string origin = origin_of(name);
  if (origin.empty() || !changes_.contains(name) || changes_.at(name).values) return false;
  const auto image = changes_.find(input_[origin].image.value_or(""));
  return image != changes_.end() && image->second.image_size &&
         !is_ratio(input_[origin].box_format);
}

Feature FunctionSchema::inherited(const Feature& origin, const Feature& form,
                                  const Change& change) const {
  Feature feature = origin;
  feature.dtype = form.dtype;
  feature.shape = form.shape;
  if (!change.values) return feature;

  if (change.form) feature.default_value = {};
  feature.sparse &= !change.form;
  feature.annotation = annotation_of(origin);
  feature.box_format = BoxFormat::none;
  if (feature.classes) feature.classes = feature.classes->outdated();
  if (change.largest < kLargestScaled || form.dtype == DType::uint8) feature.white = 0;
  // Rows that were dropped along with their boxes are found again, by their number.
  feature.per_object &= !change.rows;
  // It may have resampled.
  if (change.rows) feature.sample_rate = 0;
  if (change.form && !keeps_channels(origin, form)) feature.layout = Layout::none;
  if (form.shape.rank() != origin.shape.rank() && feature.annotation != Annotation::none)
    feature.changed_by = kStep;
  return feature;
}

void FunctionSchema::relink(Feature& feature, const Schema& output) const {
  if (!output.contains(feature.rate_field)) feature.rate_field.clear();
  if (!feature.image || !input_.contains(*feature.image) || output.contains(*feature.image)) return;
  const auto renamed = std::ranges::find_if(
      output, [&](const Schema::Entry& field) { return origin_of(field.name) == feature.image; });
  feature.image = renamed != output.end() ? std::optional(renamed->name) : std::nullopt;
}

Schema FunctionSchema::result() const {
  const Schema forms = forms_.result();
  Schema output;
  for (const auto& [name, inferred] : forms) {
    const std::string origin = origin_of(name);
    if (origin.empty()) {
      output.append(name, inferred);
      continue;
    }
    const Change change = changes_.contains(name) ? changes_.at(name) : Change();
    // A field that keeps its form keeps its shape: files that happen to be equally long stay bytes.
    const bool is_declared = declared_.contains(name);
    Feature feature =
        inherited(input_[origin], is_declared || change.form ? inferred : input_[origin], change);
    if (is_declared) feature = declared_over(std::move(feature), inferred);
    relink(feature, forms);
    output.append(name, std::move(feature));
  }
  return output;
}

}  // namespace feedline
