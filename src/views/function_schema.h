#pragma once

#include <feedline/schema.h>

#include <map>
#include <set>
#include <string>

#include "core/sample_forms.h"

namespace feedline {

bool same_value(const Tensor& a, const Tensor& b);

/// Finds the schema of what a function returns. A field keeps those of its meanings that still hold
/// after what the function was seen to do to it.
class FunctionSchema {
 public:
  /// `input` must outlive it.
  FunctionSchema(const Schema& input, Schema declared);

  void observe(const Sample& before, const Sample& after);
  /// Whether further samples can tell nothing: all fields are declared, and no meaning is at stake.
  bool is_complete() const;
  Value store() const;
  /// Takes what `store` gave in place of any samples.
  void restore(const Value& stored);

  Schema result() const;
  /// The input field that an output field comes from; empty if none.
  std::string origin_of(const std::string& name) const;
  /// Whether an annotation has kept its values while its image has changed size.
  bool is_left_behind(const std::string& name) const;

 private:
  /// What happened to an output field in any sample.
  struct Change {
    /// For a new name: the input fields whose very values it has always had.
    std::set<std::string> twins;
    bool values = false;
    bool form = false;
    bool rows = false;
    bool image_size = false;
    double largest = 0;
  };

  Change& change_of(const std::string& name);
  Feature inherited(const Feature& origin, const Feature& form, const Change& change) const;
  void relink(Feature& feature, const Schema& output) const;

  const Schema& input_;
  Schema declared_;
  SampleForms forms_;
  std::map<std::string, Change> changes_;
};

}  // namespace feedline
