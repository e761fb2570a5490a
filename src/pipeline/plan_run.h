#pragma once

#include <array>
#include <cstddef>
#include <memory_resource>
#include <optional>
#include <vector>

#include "core/row.h"
#include "pipeline/plan.h"

namespace feedline {

/// A plan's work on one sample. Only the steps that lead to a wanted field are run. For one thread.
class PlanRun {
 public:
  /// Finds what `outputs` need. The slots of `given`, if any, already hold the inputs. All
  /// arguments must outlive the run.
  PlanRun(const Plan& plan, Row outputs, const Step::Call& call, Row given = {});

  /// The slots that must be filled before `finish`, by input field.
  Row inputs() { return inputs_.row(); }
  bool has_steps() const { return has_steps_; }
  void finish(const Random& random);

  /// Calls `visit` with each node that will run, and its input and output slots, in order.
  template <class Visit>
  void for_each_node(const Visit& visit) const {
    Row rest = ports_;
    for (const Plan::Node& node : plan_.nodes()) {
      const Row inputs = rest.first(node.inputs.size());
      const Row outputs = rest.subspan(inputs.size(), node.outputs.size());
      if (any_wanted(outputs)) visit(node, inputs, outputs);
      rest = rest.subspan(inputs.size() + outputs.size());
    }
  }

 private:
  struct Cell {
    Slot* slot = nullptr;
    std::optional<Slot> own;
  };

  void connect(const Plan::Node& node, std::span<Slot*> ports);
  Slot* slot_for(std::size_t value, bool admits_any_extents);

  const Plan& plan_;
  const Step::Call& call_;
  /// A short plan needs no allocation, which would show in the time for a small record.
  std::array<std::byte, 1024> buffer_;
  std::pmr::monotonic_buffer_resource memory_{buffer_.data(), buffer_.size()};
  /// By value.
  std::pmr::vector<Cell> cells_;
  /// Each node's inputs and then its outputs.
  std::pmr::vector<Slot*> ports_;
  RowBuilder inputs_;
  bool has_steps_ = false;
};

}  // namespace feedline
