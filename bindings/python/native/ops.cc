#include <feedline/op_registry.h>
#include <nanobind/stl/vector.h>

#include <array>

#include "bindings.h"
#include "convert.h"
#include "op.h"

namespace feedline::python {
namespace {

using Kind = ArgumentType::Kind;

constexpr std::array kKindNames = {"boolean", "integer", "number",   "text",  "dtype", "device",
                                   "shape",   "ops",     "branches", "array", "table", "feature"};

/// With the fields of `Definition` and `Option` in _op_tables.py.
Value to_table(const OpDefinition& definition) {
  Value::List options;
  for (const OpOption& option : definition.options) {
    const bool keyword_only = options.size() >= definition.positional;
    options.emplace_back(Value::Map{
        {"name", option.name},
        {"help", option.help},
        {"required", !option.default_value},
        {"default", option.default_value.value_or(Value())},
        {"keyword_only", keyword_only},
        {"kind", kKindNames.at(static_cast<std::size_t>(option.type.kind))},
        {"is_list", option.type.is_list},
        {"is_optional", option.type.is_optional},
        {"words", option.type.words},
    });
  }
  return Value::Map{{"summary", definition.summary}, {"options", options}};
}

Argument to_argument(Kind kind, nb::handle given) {
  if (given.is_none()) return {};
  switch (kind) {
    case Kind::ops: return unwrap(nb::cast<std::vector<OpHandle>>(given));
    case Kind::branches: {
      std::vector<Ops> branches;
      for (const nb::handle ops : given)
        branches.push_back(unwrap(nb::cast<std::vector<OpHandle>>(ops)));
      return branches;
    }
    case Kind::array: return to_tensor(given);
    case Kind::feature: return to_schema(given).at(0).value;
    case Kind::table: {
      const Sample parts = to_sample(given);
      return LookupTable{parts.contains("keys") ? parts["keys"] : Tensor(), parts["values"]};
    }
    default: return to_value(given);
  }
}

/// `given` has every option.
OpHandle create_op(nb::handle name, const nb::dict& given) {
  const OpDefinition& definition = find_op(to_text(name));
  Arguments arguments;
  for (const OpOption& option : definition.options)
    arguments.append(option.name, to_argument(option.type.kind, given[option.name.c_str()]));
  return {definition.create(arguments)};
}

}  // namespace

void bind_ops(nb::module_& module) {
  nb::class_<OpHandle>(module, "Op").def("describe", [](const OpHandle& self) {
    return to_python(std::string_view(self.op->describe()));
  });
  module.def("op_names", [] { return to_python(Value(op_names())); });
  module.def("op_table",
             [](nb::handle name) { return to_python(to_table(find_op(to_text(name)))); });
  module.def("make_op", create_op);
}

}  // namespace feedline::python
