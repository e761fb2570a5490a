#include "compat/mxnet/parameters.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>

#include "core/error.h"
#include "core/text.h"

namespace feedline::compat::mxnet {
namespace {

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> items;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find(separator), text.size());
    items.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return items;
}

Value parse_integer(std::string_view text) {
  const auto number = parse_number<std::int32_t>(trim(text));
  require(number.has_value(), "expected an integer of 32 bits, got '{:.80}'", text);
  return number.value_or(0);
}

Value parse_real(std::string_view text) {
  const double number = parse_number<double>(trim(text)).value_or(NAN);
  require(std::isfinite(static_cast<float>(number)), "expected a number, got '{:.80}'", text);
  return number;
}

Value parse_boolean(std::string_view text) {
  const std::string word = to_lower(trim(text));
  const bool is_true = word == "true" || word == "1";
  require(is_true || word == "false" || word == "0", "expected true or false, got '{:.80}'", text);
  return is_true;
}

/// "(3, 224)", "[3,224]", "(3L,)" or "3".
Value parse_tuple(std::string_view text, Value (*parse_item)(std::string_view)) {
  text = trim(text);
  if ((text.starts_with('(') && text.ends_with(')')) ||
      (text.starts_with('[') && text.ends_with(']')))
    text = trim(text.substr(1, text.size() - 2));
  Value::List items;
  for (std::string_view item : split(text, ',')) {
    if (item.ends_with('L')) item.remove_suffix(1);
    items.push_back(parse_item(item));
  }
  return items;
}

Value parse(const Parameter& parameter, std::string_view text) {
  if (text == "None" && parameter.fallback != nullptr && text == parameter.fallback) return {};
  switch (parameter.type) {
    case Parameter::kBoolean: return parse_boolean(text);
    case Parameter::kInteger: return parse_integer(text);
    case Parameter::kFloat: return parse_real(text);
    case Parameter::kShape: return parse_tuple(text, parse_integer);
    case Parameter::kFloats: return parse_tuple(text, parse_real);
    default: return std::string(text);
  }
}

}  // namespace

DataIterInfo::Parameter Parameter::describe() const {
  static constexpr std::array kNames = {"boolean", "int",          "float",
                                        "string",  "Shape(tuple)", "tuple of <float>"};
  if (fallback == nullptr) return {name, fmt::format("{}, required", kNames[type]), help};
  const std::string_view quote = type == kInteger || type == kString ? "'" : "";
  return {name,
          fmt::format("{0}{1}, optional, default={2}{3}{2}", kNames[type],
                      std::string_view(fallback) == "None" ? " or None" : "", quote, fallback),
          help};
}

ParameterTable joined(std::initializer_list<ParameterTable> tables) {
  ParameterTable all;
  for (const ParameterTable& table : tables) all.insert(all.end(), table.begin(), table.end());
  return all;
}

Parameters::Parameters(std::string_view iterator, const ParameterTable& table,
                       const Named<std::string>& given) {
  for (const Parameter& parameter : table) {
    const bool is_given = given.contains(parameter.name);
    require(is_given || parameter.fallback != nullptr, "the parameter {} is required",
            parameter.name);
    values_.append(parameter.name, with_context(parameter.name, [&] {
                     return parse(parameter, is_given ? given[parameter.name] : parameter.fallback);
                   }));
  }
  for (const std::string& key : given.names()) {
    if (!values_.contains(key))
      fmt::print(stderr, "feedline: {} has no parameter '{}', and ignores it\n", iterator, key);
  }
}

bool Parameters::has(std::string_view name) const {
  return values_.contains(name) && !values_[name].is_null();
}

Shape Parameters::shape(std::string_view name) const {
  const Value::List& extents = values_[name].list();
  require(!extents.empty() && extents.size() < Shape::kMaxRank, "{} needs from 1 to {} extents",
          name, Shape::kMaxRank - 1);
  Shape shape;
  for (const Value& extent : extents) {
    require(extent.integer() > 0, "{} needs positive extents, got {}", name, extent.integer());
    shape.push_back(extent.integer());
  }
  return shape;
}

std::vector<float> Parameters::numbers(std::string_view name) const {
  std::vector<float> numbers;
  for (const Value& item : values_[name].list())
    numbers.push_back(static_cast<float>(item.number()));
  return numbers;
}

int Parameters::integer(std::string_view name, int lowest, int highest) const {
  const int value = integer(name);
  require(lowest <= value && value <= highest, "{} must be from {} to {}, got {}", name, lowest,
          highest, value);
  return value;
}

float Parameters::number(std::string_view name, double lowest, double highest) const {
  const double value = values_[name].number();
  require(lowest <= value && value <= highest, "{} must be from {:g} to {:g}, got {}", name, lowest,
          highest, value);
  return number(name);
}

std::size_t Parameters::choice(std::string_view name,
                               const std::vector<std::string>& supported) const {
  const Value& value = values_[name];
  const std::string text = value.is<std::string>() ? value.string() : to_json(value);
  const auto found = std::ranges::find(supported, text);
  require(found != supported.end(), "{}='{:.80}' is not supported: it must be '{}'", name, text,
          fmt::join(supported, "' or '"));
  return found - supported.begin();
}

std::vector<std::string> Parameters::paths(std::string_view name) const {
  std::vector<std::string> paths;
  for (const std::string_view path : split(string(name), ';')) {
    if (!path.empty()) paths.emplace_back(path);
  }
  require(!paths.empty(), "{} must name a file", name);
  return paths;
}

}  // namespace feedline::compat::mxnet
