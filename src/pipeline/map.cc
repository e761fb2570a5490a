#include "pipeline/map.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "core/classes.h"
#include "core/error.h"
#include "core/stopwatch.h"
#include "pipeline/plan_run.h"

namespace feedline {

Map::Map(const Dataset& base, std::vector<PlannedStep> steps, Schema schema)
    : View(base),
      schema_(std::move(schema)),
      plan_(base.schema(), std::move(steps), schema_),
      crops_(base, plan_, schema_) {}

Metadata Map::metadata() const {
  Metadata metadata = base().metadata();
  const Classes* classes = main_classes(schema_);
  if (classes != nullptr && classes != main_classes(base().schema()))
    classes->describe_in(metadata);
  return metadata;
}

Reader::Location Map::locate(std::int64_t index, std::size_t field, std::int64_t epoch) const {
  Location found = base().locate(index, plan_.origin(field), epoch);
  crops_.note(index, field, epoch, found);
  return found;
}

void Map::read(std::int64_t index, const Context& context, Row row) const {
  const Step::Call call{index, context};
  PlanRun run(plan_, row, call);
  base().read(index, context, run.inputs());
  if (!run.has_steps()) return;
  const Stopwatch stopwatch(context.transform_time);
  try {
    run.finish(context.random());
  } catch (Error& error) {
    const auto input = std::ranges::find_if(plan_.values(), &Plan::Value::is_input);
    const std::size_t field = input != plan_.values().end() ? input->origin : 0;
    const std::string source = source_of(base(), index, field, context.pass_or_epoch());
    // A pending value may have named its file already.
    if (!std::string_view(error.what()).starts_with(Error(source + ':').what()))
      error.add_context(source);
    throw;
  }
}

void Map::explain(Explanation& explanation, const Explanation::Demand& demand) const {
  if (size() == 0) return explanation.add_line("no samples");
  // The slots of a run that is never finished show what is needed, and what is fused.
  std::vector<Slot> slots(schema_.begin(), schema_.end());
  RowBuilder row(slots.size());
  std::unordered_map<const Slot*, Explanation::Group> takers;
  for (std::size_t field = 0; field < slots.size(); ++field) {
    const auto wanted = demand.find(schema_.at(field).name);
    if (wanted == demand.end()) continue;
    row[field] = &slots[field];
    slots[field].accept_pending(wanted->second.pending);
    takers[&slots[field]] = wanted->second.group;
  }
  const Context context;
  const Step::Call call{0, context};
  PlanRun run(plan_, row.row(), call);

  struct Running {
    const Step& step;
    Row inputs;
    Row outputs;
    Explanation::Group group = 0;
  };
  std::vector<Running> steps;
  run.for_each_node([&](const Plan::Node& node, Row inputs, Row outputs) {
    steps.push_back({*node.step, inputs, outputs});
  });
  for (auto own = steps.rbegin(); own != steps.rend(); ++own) {
    const Slot* output = own->outputs[0];
    const PendingType given = own->step.fusion().gives;
    const bool is_taken =
        given != nullptr && output != nullptr && output->accepted_pending() == given;
    own->group = is_taken ? takers[output] : explanation.new_group();
    const std::size_t takes = own->step.fusion().only_picks ? own->inputs.size() : 1;
    for (const Slot* input : own->inputs | std::views::take(takes)) takers[input] = own->group;
  }

  Explanation::Demand inner;
  for (std::size_t field = 0; field < run.inputs().size(); ++field) {
    if (const Slot* slot = run.inputs()[field])
      inner[base().schema().at(field).name] = {slot->accepted_pending(), takers[slot]};
  }
  explanation.add_reader(base(), inner);
  for (const Running& own : steps) {
    std::string line = line_for(own.step, own.inputs, own.outputs);
    if (!line.empty()) explanation.add_line(std::move(line), own.group);
  }
}

std::string Map::line_for(const Step& step, Row inputs, Row outputs) const {
  const auto names = [&](const Schema& fields, Row slots) {
    std::vector<std::string> shown;
    for (std::size_t i = 0; i < slots.size(); ++i) {
      if (slots[i] != nullptr && schema_.contains(fields.at(i).name))
        shown.push_back(fields.at(i).name);
    }
    return list_of_fields(shown);
  };
  const std::string text = step.explain();
  const std::string from = names(step.inputs(), inputs);
  const std::string to = names(step.outputs(), outputs);
  if (text.empty()) return {};
  if (from == to || from.empty() || to.empty())
    return fmt::format("{}: {}", to.empty() ? from : to, text);
  return fmt::format("{} -> {}: {}", from, to, text);
}

}  // namespace feedline
