#include "pipeline/crops.h"

#include <algorithm>

#include "pipeline/plan_run.h"

namespace feedline {

bool can_be_pending(const Reader::Location& found, PendingType type) {
  return !found.is_computed && !found.is_cached && found.field < found.reader->schema().size() &&
         found.reader->pending_type(found.field) == type;
}

Crops::Crops(const Dataset& base, const Plan& plan, const Schema& output)
    : View(base), fates_(output.size()) {
  std::vector<Fate> by_value(plan.values().size());
  std::vector<PlannedStep> steps;
  for (const Plan::Node& node : plan.nodes()) {
    const bool picks =
        node.step->fusion().only_picks && std::ranges::none_of(node.inputs, [&](std::size_t value) {
          return by_value[value].is_computed;
        });
    if (picks) {
      if (steps.empty()) schema_ = base.schema();
      steps.push_back(node);
      type_ = node.step->fusion().takes;
    }
    for (const std::size_t value : node.outputs) {
      const auto& [name, feature] = plan.values()[value].field;
      if (picks) schema_.set(name, feature);
      const std::size_t own = node.step->inputs().find(name).value_or(0);
      by_value[value] = picks                 ? Fate{schema_.find(name)}
                        : node.inputs.empty() ? Fate{std::nullopt, true}
                                              : Fate{by_value[node.inputs[own]].cropped, true};
      if (const auto field = plan.values()[value].output) fates_[*field] = by_value[value];
    }
  }
  if (!steps.empty()) plan_.emplace(base.schema(), std::move(steps), schema_);
}

void Crops::read(std::int64_t index, const Context& context, Row row) const {
  if (!plan_) return;
  const Step::Call call{index, context};
  PlanRun run(*plan_, row, call);
  base().read(index, context, run.inputs());
  run.finish(context.random());
}

void Crops::note(std::int64_t index, std::size_t field, std::int64_t epoch, Location& found) const {
  const Fate& fate = fates_[field];
  if (plan_ && fate.cropped && can_be_pending(found, type_)) {
    const bool reads_nothing = std::ranges::all_of(plan_->values(), [&](const Plan::Value& value) {
      return !value.is_input || can_be_pending(base().locate(index, value.origin, epoch), type_);
    });
    found.crop = {reads_nothing ? this : nullptr, index, *fate.cropped};
  }
  found.is_computed |= fate.is_computed;
}

}  // namespace feedline
