#include "pipeline/plan_run.h"

#include <algorithm>
#include <map>

#include "core/error.h"

namespace feedline {
namespace {

void require_values(const Step& step, Row inputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Slot* slot = inputs[i];
    if (slot == nullptr || slot->feature().is_fixed() || !slot->is_filled()) continue;
    if (std::shared_ptr<Pending> pending = slot->take_pending()) {
      slot->defer(std::move(pending));
    } else if (slot->view().dtype() == DType::none) {
      fail<DataError>(
          "field '{}': its value is None, which {} cannot take: filter such samples out",
          step.inputs().at(i).name, step.describe().empty() ? "an op" : step.describe());
    }
  }
}

}  // namespace

PlanRun::PlanRun(const Plan& plan, Row outputs, const Step::Call& call, Row given)
    : plan_(plan),
      call_(call),
      cells_(plan.values().size(), &memory_),
      ports_(plan.ports(), &memory_),
      inputs_(plan.input_fields()) {
  const std::vector<Plan::Value>& values = plan.values();
  for (std::size_t field = 0; field < plan.input_fields(); ++field) inputs_[field] = outputs[field];
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i].is_input && !given.empty()) cells_[i].slot = given[values[i].origin];
    const std::optional<std::size_t> output = values[i].output;
    if (!output) continue;
    cells_[i].slot = outputs[*output];
    if (*output < plan.input_fields()) inputs_[*output] = nullptr;
    // A step here reads it, so it cannot be left to a later one.
    if (cells_[i].slot != nullptr && values[i].readers > 0) cells_[i].slot->accept_pending(nullptr);
  }

  std::span<Slot*> rest = ports_;
  for (auto node = plan.nodes().rbegin(); node != plan.nodes().rend(); ++node) {
    const std::size_t count = node->inputs.size() + node->outputs.size();
    connect(*node, rest.last(count));
    rest = rest.first(rest.size() - count);
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i].is_input) inputs_[values[i].origin] = cells_[i].slot;
  }
}

void PlanRun::connect(const Plan::Node& node, std::span<Slot*> ports) {
  const std::span<Slot*> outputs = ports.last(node.outputs.size());
  bool admits_any_extents = false;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    outputs[i] = cells_[node.outputs[i]].slot;
    admits_any_extents |= outputs[i] != nullptr && outputs[i]->admits_any_extents();
  }
  if (!any_wanted(outputs)) return;
  has_steps_ = true;
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    if (node.step->needs(i, outputs, call_))
      ports[i] = slot_for(node.inputs[i], admits_any_extents);
  }
}

Slot* PlanRun::slot_for(std::size_t value, bool admits_any_extents) {
  Cell& cell = cells_[value];
  if (cell.slot == nullptr) {
    cell.slot = &cell.own.emplace(plan_.values()[value].field);
    cell.slot->accept_pending(plan_.values()[value].pending);
  }
  // A field that is padded afterwards may vary on its way, too.
  if (cell.own && admits_any_extents) cell.own->admit_any_extents();
  return cell.slot;
}

void PlanRun::finish(const Random& random) {
  std::map<std::size_t, std::shared_ptr<void>> shared;  // By the first of some twins.
  for_each_node([&](const Plan::Node& node, Row inputs, Row outputs) {
    require_values(*node.step, inputs);
    Random own = random;
    for (const std::uint64_t key : node.draw_keys) own = own.fork(key);
    node.step->run(inputs, outputs, own,
                   {call_.index, call_.context, node.twins,
                    node.twins > 1 ? &shared[node.first_twin] : nullptr});
    // A long chain would otherwise hold every version of a large value.
    for (const std::size_t value : node.inputs) {
      if (plan_.values()[value].readers == 1) cells_[value].own.reset();
    }
  });
}

}  // namespace feedline
