#pragma once

#include <feedline/schema.h>
#include <feedline/value.h>

#include <map>
#include <string>
#include <vector>

#include "core/hash.h"

namespace feedline {

/// Finds the types and shapes of what a user's function returns. Unlike `SchemaInference` it takes
/// missing values and JSON, and its result can be stored.
class SampleForms {
 public:
  /// The fields in `declared` are taken as they are.
  explicit SampleForms(Schema declared) : declared_(std::move(declared)) {}

  void observe(const Sample& sample);
  /// Whether further samples can tell nothing, because every field is declared.
  bool is_complete() const;
  Schema result() const;

  Value store() const;
  /// Takes what `store` gave in place of any samples.
  void restore(const Value& stored);

 private:
  Feature form_of(const std::string& name) const;

  Schema declared_;
  /// In the order in which they were met.
  std::vector<std::string> names_;
  /// Each type and shape that a field has had, as a tensor without data.
  std::map<std::string, std::vector<Tensor>> seen_;
};

/// Adds the names, types and shapes of the fields.
Hash& add_forms(Hash& hash, const Schema& schema);

}  // namespace feedline
