#include "core/sample_forms.h"

#include <algorithm>

#include "core/error.h"
#include "core/schema.h"

namespace feedline {

void SampleForms::observe(const Sample& sample) {
  for (const auto& [name, value] : sample) {
    const auto [entry, is_new] = seen_.try_emplace(name);
    if (is_new) names_.push_back(name);
    const Tensor form(value.dtype(), value.shape(), {});
    if (std::ranges::count(entry->second, form) == 0) entry->second.push_back(form);
  }
}

bool SampleForms::is_complete() const {
  return !names_.empty() && std::ranges::all_of(names_, [&](const std::string& name) {
    return declared_.contains(name);
  });
}

Feature SampleForms::form_of(const std::string& name) const {
  const std::vector<Tensor>& forms = seen_.at(name);
  const auto missing = std::ranges::count(forms, DType::none, &Tensor::dtype);
  // JSON holds most of what may follow values that were all missing.
  if (missing == std::ssize(forms) || std::ranges::count(forms, DType::json, &Tensor::dtype) > 0)
    return Feature::json();

  SchemaInference inference({});
  for (const Tensor& form : forms) {
    if (form.dtype() != DType::none) inference.observe({{name, form}});
  }
  Feature feature = inference.result()[name];
  // A stacked field has no place for a missing value.
  if (missing == 0 || !feature.is_fixed()) return feature;
  if (feature.shape.rank() == 0) return {DType::any};
  feature.shape[0] = kVariable;
  return feature;
}

Schema SampleForms::result() const {
  Schema schema;
  for (const std::string& name : names_)
    schema.append(name, declared_.contains(name) ? Feature() : form_of(name));
  for (const auto& [name, feature] : declared_) schema.set(name, feature);
  return schema;
}

Value SampleForms::store() const {
  Value::Map fields;
  for (const std::string& name : names_) {
    Value::List forms;
    for (const Tensor& form : seen_.at(name)) {
      forms.emplace_back(Value::List{std::string(to_string(form.dtype())),
                                     Value::List(form.shape().begin(), form.shape().end())});
    }
    fields.append(name, std::move(forms));
  }
  return fields;
}

void SampleForms::restore(const Value& stored) {
  for (const auto& [name, forms] : stored.map()) {
    for (const Value& form : forms.list()) {
      require(form.list().size() == 2, "field '{}' has a damaged form", name);
      Shape shape;
      for (const Value& extent : form.list()[1].list()) shape.push_back(extent.integer());
      observe({{name, Tensor(parse_dtype(form.list()[0].string()), shape, {})}});
    }
  }
}

Hash& add_forms(Hash& hash, const Schema& schema) {
  for (const auto& [name, feature] : schema) hash.add(name).add(to_string(feature));
  return hash;
}

}  // namespace feedline
