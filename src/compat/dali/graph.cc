#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "compat/dali/operator.h"
#include "core/error.h"
#include "media/image/plan.h"
#include "pipeline/map.h"

namespace feedline::compat::dali {
namespace {

using Types = std::unordered_map<std::string, Type>;

/// A node as a step. Its inputs are the positional ones, then the argument inputs, then the guard.
class NodeStep final : public Step {
 public:
  NodeStep(Schema inputs, Schema outputs, Node node, Named<Argument> arguments, Kernel kernel)
      : Step(std::move(inputs), std::move(outputs)),
        node_(std::move(node)),
        arguments_(std::move(arguments)),
        kernel_(std::move(kernel)) {}

  std::string describe() const override {
    constexpr std::size_t kLongest = 60;
    std::vector<std::string> shown;
    for (const auto& [name, value] : node_.arguments) {
      const std::string text = to_json(value);
      shown.push_back(name + "=" + (text.size() > kLongest ? "..." : text));
    }
    for (const auto& [name, value] : node_.argument_inputs) shown.push_back(name + "=node");
    return fmt::format("{}({})", node_.op, fmt::join(shown, ", "));
  }

  void run(Row in, Row out, Random /*random*/, const Call& sample) const override {
    if (!node_.guard.empty() && !is_chosen(*in.back())) return;
    const std::size_t positional = node_.inputs.size();
    dali::Call call(Arguments(arguments_, in.subspan(positional)), in.first(positional), out,
                    Random(node_.seed).fork(sample.index));
    with_context(node_.op, [&] { kernel_.run(call); });
  }

  Fusion fusion() const override {
    return {kernel_.takes_image ? &typeid(ImagePlan) : nullptr,
            kernel_.gives_image ? &typeid(ImagePlan) : nullptr};
  }

 private:
  bool is_chosen(const Slot& guard) const {
    return guard.is_filled() && guard.view().item<std::int32_t>() == node_.guard_case;
  }

  Node node_;
  Named<Argument> arguments_;
  Kernel kernel_;
};

const Type& type_of(const Types& types, const std::string& name) {
  require(types.contains(name), "no node gives '{}'", name);
  return types.at(name);
}

/// With a layout, a loader for a GPU leaves an image's pending work to that.
Feature feature_of(const Type& type, bool is_image = false) {
  static const Named<Layout> kLayouts = {{"HWC", Layout::hwc},
                                         {"CHW", Layout::chw},
                                         {"FHWC", Layout::thwc},
                                         {"FCHW", Layout::tchw},
                                         {"CFHW", Layout::cthw}};
  const bool has_layout = is_image && kLayouts.contains(type.layout);
  return {.dtype = type.dtype,
          .shape = type.shape,
          .layout = has_layout ? kLayouts[type.layout] : Layout::none};
}

/// Tells each argument input how many numbers it has, where that is known.
Named<Argument> bind_arguments(const Operator& op, const Node& node, const Types& types) {
  Named<Argument> arguments = resolve_arguments(op.parameters, node);
  for (const auto& [name, value] : node.argument_inputs) {
    const Type& type = type_of(types, value);
    const Parameter::Kind kind = op.parameters[arguments.position(name)].kind;
    const bool is_whole = kind == Parameter::Kind::integer || kind == Parameter::Kind::integers;
    require(type.dtype <= (is_whole ? DType::uint64 : DType::float64), "{} must not be {}", name,
            to_string(type.dtype));
    Argument argument = arguments[name];
    if (type.shape.is_fixed()) argument.numbers.assign(type.shape.elements(), NAN);
    arguments.set(name, std::move(argument));
  }
  return arguments;
}

/// Adds the node's outputs to `types`.
StepPtr bind_node(const Node& node, Types& types) {
  const Operator& op = find_operator(node.op);
  Named<Argument> arguments = bind_arguments(op, node, types);
  std::vector<Type> taken;
  for (const std::string& name : node.inputs) {
    taken.push_back(type_of(types, name));
    require(taken.back().dtype <= DType::float64 || op.name.starts_with('_'),
            "it takes real numbers of one type, and not {}", to_string(taken.back().dtype));
  }
  Kernel kernel = op.bind(Site(arguments, std::move(taken), node.constant));
  require(kernel.outputs.size() == node.outputs.size(), "it has {} outputs", kernel.outputs.size());

  std::vector<std::string> names = node.inputs;
  for (const auto& argument : node.argument_inputs) names.push_back(argument.value);
  if (!node.guard.empty()) names.push_back(node.guard);
  Schema inputs;
  for (const std::string& name : names) inputs.append(name, feature_of(type_of(types, name)));
  Schema outputs;
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    const Type& type = types[node.outputs[i]] = kernel.outputs[i];
    outputs.append(node.outputs[i], feature_of(type, kernel.takes_image || kernel.gives_image));
  }
  return std::make_shared<NodeStep>(std::move(inputs), std::move(outputs), node,
                                    std::move(arguments), std::move(kernel));
}

}  // namespace

struct Graph::Bound {
  std::vector<PlannedStep> steps;
  Named<Type> outputs;
  /// The outputs that steps write.
  Schema written;
};

Graph::Graph(const Named<Type>& inputs, const std::vector<Node>& nodes,
             const std::vector<std::string>& outputs) {
  Types types;
  for (const auto& [name, type] : inputs) types[name] = type;
  auto bound = std::make_shared<Bound>();
  for (const Node& node : nodes) {
    count_outputs(node);
    const StepPtr step = with_context(node.op, [&] { return bind_node(node, types); });
    bound->steps.push_back({step});
    for (const auto& [name, feature] : step->outputs()) {
      if (std::ranges::count(outputs, name) > 0) bound->written.append(name, feature);
    }
  }
  for (const std::string& name : outputs) bound->outputs.set(name, type_of(types, name));
  bound_ = std::move(bound);
}

const Named<Type>& Graph::outputs() const { return bound_->outputs; }

Dataset Graph::over(const Dataset& source) const {
  Schema schema;
  // An input that keeps its name counts as a result, and could not be fused with its first step.
  for (const auto& [name, feature] : source.schema())
    schema.append(outputs().contains(name) ? name : "unused " + name, feature);
  for (const auto& [name, feature] : bound_->written) schema.append(name, feature);
  return Dataset(std::make_shared<Map>(source, bound_->steps, std::move(schema)))
      .select(outputs().names());
}

}  // namespace feedline::compat::dali
