#pragma once

#include <feedline/dataset.h>

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "ops/annotations/annotations.h"
#include "ops/chain.h"

namespace feedline {

/// What one or more calls of `map` in a row do to a field, and to the fields that depend on it.
struct MapPlan {
  /// The annotations of one call, which follow the ops [first, end).
  struct Call {
    Annotations annotations;
    std::size_t first;
    std::size_t end;
  };

  /// Without any ops yet. `to` is empty if the field changes in place.
  MapPlan(const Dataset& base, std::string_view field, const std::string& to);

  /// Adds a call of `map` on `dataset`, which is the base or what the plan so far makes of it.
  void append(const Dataset& dataset, const Ops& more, const MapOptions& options);

  Dataset base;
  Schema schema;
  std::size_t input;
  std::size_t output;
  Ops ops;
  std::shared_ptr<const Chain> chain;
  std::vector<Call> calls;
  /// The fields from which each sample's rate is read, and to which it is written.
  std::optional<std::size_t> rate_input;
  std::optional<std::size_t> rate_output;
  bool tracks_rate = false;

 private:
  Feature input_with_rate();
  void declare_rate(Feature& result);

  std::string output_name_;
  /// So far the image has at most been decoded, and nothing was said of its annotations.
  bool only_decodes_ = true;
};

}  // namespace feedline
