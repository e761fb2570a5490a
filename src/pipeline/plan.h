#pragma once

#include <feedline/step.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/hash.h"

namespace feedline {

struct PlannedStep {
  StepPtr step;
  /// The step draws from the sample's generator, forked by each of these in turn.
  std::vector<std::uint64_t> draw_keys{};
};

/// Steps in their order, with each input resolved to the value that it reads. Immutable; a
/// `PlanRun` does the work for one sample.
///
/// Two steps are fused when one gives a pending value of the class that the other takes, and
/// nothing else can see that value. This never depends on which fields are wanted, so selecting a
/// field does not change it. Steps that only pick elements give the same either way, and need no
/// such care.
class Plan {
 public:
  /// One version of a field: as it comes in, or as a step writes it.
  struct Value {
    Schema::Entry field;
    /// The input field that it is, or is made from.
    std::size_t origin = 0;
    bool is_input = false;
    /// Its position among the output fields, if no later step replaces it.
    std::optional<std::size_t> output{};
    int readers = 0;
    /// What its slot accepts.
    PendingType pending = nullptr;
    /// A step that only picks elements reads it, so it may be pending whoever else does.
    bool is_picked = false;
  };

  struct Node : PlannedStep {
    /// Positions in `values()`.
    std::vector<std::size_t> inputs;
    std::vector<std::size_t> outputs;
    /// As in `Step::Call`, and the position of the first of them.
    int twins = 1;
    std::size_t first_twin = 0;
  };

  /// `output` starts with the fields of `input`, in their order. A field that steps write and that
  /// it lacks is a temporary.
  Plan(const Schema& input, std::vector<PlannedStep> steps, const Schema& output);

  const std::vector<Value>& values() const { return values_; }
  const std::vector<Node>& nodes() const { return nodes_; }
  std::size_t input_fields() const { return input_fields_; }
  /// The number of all nodes' inputs and outputs.
  std::size_t ports() const { return ports_; }

  /// The input field that an output field is made from.
  std::size_t origin(std::size_t output) const;
  bool is_random() const;
  /// Covers all that the plan does to its input.
  Hash identity() const;

 private:
  std::optional<std::size_t> latest(std::string_view name) const;
  void find_twins();
  void add(PlannedStep planned, const Schema& input);

  std::vector<Value> values_;
  std::vector<Node> nodes_;
  std::size_t input_fields_;
  std::size_t ports_ = 0;
};

}  // namespace feedline
