#include "pipeline/plan.h"

#include <algorithm>
#include <map>

namespace feedline {

Plan::Plan(const Schema& input, std::vector<PlannedStep> steps, const Schema& output)
    : input_fields_(input.size()) {
  for (PlannedStep& planned : steps) add(std::move(planned), input);
  for (std::size_t position = 0; position < values_.size(); ++position) {
    Value& value = values_[position];
    if (latest(value.field.name) == position) value.output = output.find(value.field.name);
    if (!value.is_picked && (value.output || value.readers != 1)) value.pending = nullptr;
    // Only a result is worth sending to a device.
    if (!value.output && !value.is_input) value.field.value.device = {};
  }
  find_twins();
}

void Plan::find_twins() {
  std::map<std::pair<std::size_t, std::string>, std::vector<std::size_t>> alike;
  for (std::size_t position = 0; position < nodes_.size(); ++position) {
    const Node& node = nodes_[position];
    if (node.step->shares_work() && values_[node.inputs.at(0)].readers > 1)
      alike[{node.inputs[0], node.step->describe()}].push_back(position);
  }
  for (const auto& [work, twins] : alike) {
    for (const std::size_t position : twins) {
      nodes_[position].twins = static_cast<int>(twins.size());
      nodes_[position].first_twin = twins.front();
    }
  }
}

std::optional<std::size_t> Plan::latest(std::string_view name) const {
  for (std::size_t position = values_.size(); position-- > 0;) {
    if (values_[position].field.name == name) return position;
  }
  return std::nullopt;
}

void Plan::add(PlannedStep planned, const Schema& input) {
  Node node{std::move(planned), {}, {}};
  const Step& step = *node.step;
  for (const Schema::Entry& field : step.inputs()) {
    if (!latest(field.name)) {
      const std::size_t origin = input.position(field.name);
      values_.push_back({input.at(origin), origin, true});
    }
    node.inputs.push_back(latest(field.name).value_or(0));
    ++values_[node.inputs.back()].readers;
  }
  const Step::Fusion fusion = step.fusion();
  for (const std::size_t& position : node.inputs) {
    Value& value = values_[position];
    if (fusion.only_picks || (&position == node.inputs.data() && !value.is_picked))
      value.pending = fusion.takes;
    value.is_picked |= fusion.only_picks;
  }

  for (const Schema::Entry& field : step.outputs()) {
    const std::size_t own = step.inputs().find(field.name).value_or(0);
    const std::size_t origin = node.inputs.empty() ? 0 : values_[node.inputs[own]].origin;
    node.outputs.push_back(values_.size());
    values_.push_back({field, origin});
  }
  ports_ += node.inputs.size() + node.outputs.size();
  nodes_.push_back(std::move(node));
}

std::size_t Plan::origin(std::size_t output) const {
  const auto found = std::ranges::find(values_, std::optional(output), &Value::output);
  return found != values_.end() ? found->origin : output;
}

bool Plan::is_random() const {
  return std::ranges::any_of(nodes_, [](const Node& node) { return node.step->is_random(); });
}

Hash Plan::identity() const {
  Hash hash;
  for (const Node& node : nodes_) {
    hash.add(node.step->describe()).add(std::as_bytes(std::span(node.inputs)));
    hash.add(std::as_bytes(std::span(node.outputs)));
  }
  for (const Value& value : values_)
    hash.add(value.origin).add(value.output.value_or(SIZE_MAX)).add(to_string(value.field.value));
  return hash;
}

}  // namespace feedline
