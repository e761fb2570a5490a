#include <feedline/op_registry.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/error.h"

namespace feedline {
namespace {

void require_known(const std::vector<OpOption>& options, const Arguments& arguments) {
  std::vector<std::string> known(options.size());
  std::ranges::transform(options, known.begin(), &OpOption::name);
  for (const std::string& name : arguments.names()) {
    if (std::ranges::count(known, name) == 0) detail::throw_unknown_name("option", name, known);
  }
}

/// Other defaults are written out, so that a cache does not outlive a change of one.
bool is_left_off(const OpOption& option, const Argument& argument) {
  const auto* value = argument.get_if<Value>();
  if (value == nullptr || !option.default_value) return false;
  if (option.default_value->is_null() && *value == Value(Value::List())) return true;
  return *value == *option.default_value && (value->is_null() || *value == Value(false));
}

/// It is made from the struct, so that `8` and `(8, 8)` read alike where they mean the same.
std::string python_call(const OpDefinition& definition, const std::any& values) {
  std::vector<std::string> parts;
  for (std::size_t position = 0; const OpOption& option : definition.options) {
    const Argument argument = option.get(values);
    if (position++ < definition.positional && !option.default_value) {
      parts.push_back(to_string(argument));
    } else if (!is_left_off(option, argument)) {
      parts.push_back(option.name + "=" + to_string(argument));
    }
  }
  return fmt::format("{}({})", definition.name, fmt::join(parts, ", "));
}

}  // namespace

OpPtr OpDefinition::create(const Arguments& arguments) const {
  require_known(options, arguments);
  std::any values = factory.blank;
  for (const OpOption& option : options) {
    const bool is_given = arguments.contains(option.name);
    require(is_given || option.default_value, "option '{}' is required", option.name);
    const Argument argument =
        is_given ? arguments[option.name] : Argument(option.default_value.value_or(Value()));
    const bool keeps_blank =
        argument.is_null() && option.default_value && option.default_value->is_null();
    if (!keeps_blank) option.set(values, argument);
  }
  const std::shared_ptr<Op> op = factory.make(values);
  require(op != nullptr, "the factory of {} returned no op", name);
  op->description_ = python_call(*this, values);
  return op;
}

OpPtr OpDefinition::create_from(const std::any& given) const {
  Arguments arguments;
  for (const OpOption& option : options) arguments.append(option.name, option.get(given));
  return create(arguments);
}

}  // namespace feedline
