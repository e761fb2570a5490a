#include <array>

#include "compat/dali/operators/families.h"
#include "core/error.h"

namespace feedline::compat::dali {
namespace {

const Named<Operator>& all_operators() {
  static const Named<Operator> kAll = [] {
    Named<Operator> all;
    for (const auto family :
         {arithmetic_operators, audio_operators,     blur_operators,
          box_crop_operators,   box_operators,       color_operators,
          control_operators,    crop_operators,      crop_mirror_normalize_operators,
          decoder_operators,    erase_operators,     field_operators,
          histogram_operators,  join_operators,      object_operators,
          random_operators,     reduction_operators, reshape_operators,
          resize_operators,     spectrum_operators,  subscript_operators,
          transform_operators,  warp_operators}) {
      for (const Operator& op : family()) all.append(op.name, op);
    }
    return all;
  }();
  return kAll;
}

Value describe_parameter(const Parameter& parameter) {
  static constexpr std::array kKinds = {"flag",    "integer", "number", "integers",
                                        "numbers", "word",    "dtype"};
  return Value::Map{{"kind", kKinds[static_cast<std::size_t>(parameter.kind)]},
                    {"default", parameter.default_value},
                    {"per_sample", parameter.is_per_sample},
                    {"has_effect", parameter.has_effect}};
}

}  // namespace

const Operator& find_operator(std::string_view name) {
  const Named<Operator>& all = all_operators();
  if (!all.contains(name)) detail::throw_unknown_name("operator", name, all.names());
  return all[name];
}

Value operator_table() {
  Value::Map table;
  for (const auto& [name, op] : all_operators()) {
    Value::Map parameters;
    for (const Parameter& own : op.parameters) parameters.append(own.name, describe_parameter(own));
    table.append(name, Value::Map{{"summary", op.summary},
                                  {"is_random", op.is_random},
                                  {"parameters", parameters}});
  }
  return table;
}

std::size_t count_outputs(const Node& node) {
  const Operator& op = find_operator(node.op);
  return with_context(op.name, [&] {
    const std::size_t inputs = node.inputs.size();
    require(inputs >= op.inputs.least && inputs <= op.inputs.most, "it takes {} {} inputs, not {}",
            inputs < op.inputs.least ? "at least" : "at most",
            inputs < op.inputs.least ? op.inputs.least : op.inputs.most, inputs);
    const Named<Argument> arguments = resolve_arguments(op.parameters, node);
    return op.count_outputs != nullptr ? op.count_outputs(Arguments(arguments), inputs) : 1;
  });
}

}  // namespace feedline::compat::dali
