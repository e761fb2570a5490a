#pragma once

#include <feedline/dataset.h>

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ops/annotations/annotations.h"
#include "ops/audio/sample_rate.h"
#include "ops/chain.h"
#include "pipeline/plan.h"

namespace feedline {

/// What one or more calls of `map` in a row do to a field, and to the fields that depend on it.
class FieldOps {
 public:
  /// Without any ops yet. `to` is empty if the field changes in place.
  FieldOps(const Dataset& base, std::string_view field, const std::string& to);

  /// Adds a call of `map` on `dataset`, which is the base or what the calls so far make of it.
  void append(const Dataset& dataset, const Ops& more, const MapOptions& options);

  const Dataset& base() const { return base_; }
  const Schema& schema() const { return schema_; }
  const std::string& output() const { return output_; }
  /// The steps that do it all. They need this object, or a copy of it, to stay alive.
  std::vector<PlannedStep> steps() const;

 private:
  /// The annotations of one call, which follow the ops [first, end).
  struct Following {
    Annotations annotations;
    std::size_t first;
    std::size_t end;
  };

  /// Notes the other fields that the last op writes, and returns them as they will be.
  Schema add_other_fields(const Schema& before, const std::string& field, Motion motion);

  Dataset base_;
  Schema schema_;
  std::string input_;
  std::string output_;
  Ops ops_;
  std::shared_ptr<const Chain> chain_;
  std::vector<Following> following_;
  /// For an op that writes other fields, by its end: those fields as it finds them.
  std::map<std::size_t, Schema> other_fields_;
  /// Once an op uses the rate.
  std::optional<audio::RateFields> rate_;
  /// So far the image has at most been decoded, and nothing was said of its annotations.
  bool only_decodes_ = true;
};

}  // namespace feedline
