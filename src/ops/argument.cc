// How arguments are shown, in descriptions and in errors.

#include <feedline/argument.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/boxes.h"
#include "core/error.h"
#include "core/hash.h"

namespace feedline {
namespace {

std::string as_python(const Value& value);

std::string as_python(std::monostate /*null*/) { return "None"; }
std::string as_python(bool value) { return value ? "True" : "False"; }
std::string as_python(std::int64_t value) { return fmt::to_string(value); }
std::string as_python(double value) { return fmt::to_string(value); }

std::string as_python(const std::string& text) {
  std::string quoted = "'";
  for (const char letter : text) {
    if (letter == '\'' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted + "'";
}

std::string as_python(const Value::List& list) {
  std::vector<std::string> items;
  for (const Value& item : list) items.push_back(as_python(item));
  return fmt::format("({}{})", fmt::join(items, ", "), items.size() == 1 ? "," : "");
}

std::string as_python(const Value::Map& map) {
  std::vector<std::string> items;
  for (const auto& [key, item] : map) items.push_back(as_python(key) + ": " + as_python(item));
  return fmt::format("{{{}}}", fmt::join(items, ", "));
}

std::string as_python(const Value& value) {
  return value.visit([](const auto& held) { return as_python(held); });
}

std::string as_python(const Ops& ops) {
  std::vector<std::string> items;
  for (const OpPtr& op : ops) items.push_back(op ? op->describe() : "None");
  return fmt::format("[{}]", fmt::join(items, ", "));
}

std::string as_python(const std::vector<Ops>& branches) {
  std::vector<std::string> items;
  items.reserve(branches.size());
  for (const Ops& ops : branches) items.push_back(as_python(ops));
  return fmt::format("[{}]", fmt::join(items, ", "));
}

std::string as_python(const Tensor& array) {
  if (!array) return "None";
  return fmt::format("<{} {}, {:016x}>", to_string(array.dtype()), to_string(array.shape()),
                     Hash().add(array.bytes()).value());
}

std::string as_python(const LookupTable& table) {
  if (!table.keys) return as_python(table.values);
  return fmt::format("{{{}: {}}}", as_python(table.keys), as_python(table.values));
}

std::string as_python(const Feature& feature) {
  std::string text =
      fmt::format("Feature('{}', {}", to_string(feature.dtype), to_string(feature.shape));
  if (feature.default_value) text += ", default=" + as_python(feature.default_value);
  if (feature.box_format != BoxFormat::none) {
    text += fmt::format(", box_format='{}'",
                        kBoxFormatNames[static_cast<std::size_t>(feature.box_format)]);
  }
  if (feature.per_object || feature.per_image)
    text += ", per_object=" + as_python(feature.per_object);
  return text + ")";
}

}  // namespace

std::string to_string(const Argument& argument) {
  return std::visit([](const auto& held) { return as_python(held); }, argument.variant());
}

void throw_wrong_argument(std::string_view name, std::string_view wanted, const Argument& given) {
  fail<OptionError>("{} must be {}, not {:.80}", name, wanted, to_string(given));
}

}  // namespace feedline
