#include <feedline/op_registry.h>

#include <algorithm>

#include "handles.h"
#include "options.h"

namespace feedline::c {
namespace {

/// Every value comes as text, which is JSON unless the option takes text.
Value op_argument(const OpDefinition& definition, const std::string& name, const Value& given) {
  const auto option = std::ranges::find(definition.options, name, &OpOption::name);
  if (option == definition.options.end() || option->type.kind == ArgumentType::Kind::text)
    return given;
  if (!given.is<Value::List>()) return parsed(given);
  Value::List items = given.list();
  std::ranges::transform(items, items.begin(), parsed);
  return items;
}

OpPtr create_op(std::string_view name, fl_options options) {
  const OpDefinition& definition = find_op(name);
  try {
    Arguments arguments;
    for (const auto& [option, value] : to_options(options))
      arguments.append(option, op_argument(definition, option, value));
    return definition.create(arguments);
  } catch (Error& error) {
    error.add_context(name);
    throw;
  }
}

}  // namespace
}  // namespace feedline::c

using namespace feedline::c;

fl_status fl_op_create(const char* name, fl_options options, fl_op** op) {
  return result(op, [&] { return new fl_op{create_op(given(name, "the name"), options)}; });
}

fl_status fl_op_describe(const fl_op* op, char** text) {
  return result(text, [&] { return new_string(of(op)->describe()); });
}

void fl_op_free(fl_op* op) { delete op; }
