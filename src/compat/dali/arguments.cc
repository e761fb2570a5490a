#include "compat/dali/arguments.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "media/array/convert.h"

namespace feedline::compat::dali {
namespace {

using Kind = Parameter::Kind;

void add_numbers(const Value& value, Kind kind, Numbers& all) {
  const bool is_list = kind == Kind::integers || kind == Kind::numbers;
  if (value.is<Value::List>() && (is_list || value.list().size() == 1)) {
    for (const Value& item : value.list()) add_numbers(item, kind, all);
    return;
  }
  const double number = value.is<bool>() ? (value.boolean() ? 1 : 0) : value.number();
  require(!std::isnan(number), "it must not be NaN");
  require(kind == Kind::number || kind == Kind::numbers || number == std::trunc(number),
          "expected {}, got {}", kind == Kind::flag ? "True or False" : "an integer", number);
  all.push_back(number);
}

Argument argument_from(const Value& value, Kind kind) {
  Argument argument;
  if (value.is_null()) return argument;
  if (kind == Kind::word) {
    argument.word = value.string();
  } else if (kind == Kind::dtype) {
    const DType dtype = parse_dtype(argument.word = value.string());
    require(dtype <= DType::float64, "{} is no type of real numbers", argument.word);
  } else {
    add_numbers(value, kind, argument.numbers);
  }
  return argument;
}

Argument resolve_argument(const Parameter& parameter, const Node& node) {
  if (const auto port = node.argument_inputs.find(parameter.name)) {
    require(parameter.is_per_sample, "it must be a constant, and not a node");
    return {.is_given = true, .numbers = {NAN}, .port = port};
  }
  const bool is_given = node.arguments.contains(parameter.name);
  require(is_given || !parameter.is_required, "it must be given");
  Argument argument = argument_from(
      is_given ? node.arguments[parameter.name] : parameter.default_value, parameter.kind);
  argument.is_given = is_given;
  return argument;
}

}  // namespace

Named<Argument> resolve_arguments(const Parameters& parameters, const Node& node) {
  Named<Argument> all;
  for (const Parameter& parameter : parameters) all.append(parameter.name, {});
  for (const auto& given : {node.arguments.names(), node.argument_inputs.names()}) {
    for (const std::string& name : given) {
      if (!all.contains(name)) detail::throw_unknown_name("argument", name, all.names());
    }
  }
  for (const Parameter& parameter : parameters) {
    with_context(fmt::format("argument '{}'", parameter.name),
                 [&] { all.set(parameter.name, resolve_argument(parameter, node)); });
  }
  return all;
}

Tensor Arguments::tensor(std::string_view name) const {
  const Argument& argument = all_[name];
  if (argument.port && !values_.empty()) return values_[*argument.port]->view();
  const Numbers& all = argument.numbers;
  return all.size() == 1 ? Tensor::scalar(all[0]) : Tensor::vector(all);
}

Numbers Arguments::numbers(std::string_view name) const {
  const Argument& argument = all_[name];
  if (!argument.port || values_.empty()) return argument.numbers;
  const Tensor values = media::converted(tensor(name), DType::float64);
  const std::span<double> all = values.span<double>();
  if (!std::ranges::all_of(all, [](double value) { return std::isfinite(value); }))
    fail<DataError>("{} is not finite", name);
  return {all.begin(), all.end()};
}

Numbers Arguments::numbers(std::string_view name, std::size_t count) const {
  Numbers all = numbers(name);
  if (all.size() == 1) all.resize(count, double{all[0]});
  require(all.empty() || all.size() == count, "{} has {} numbers, and needs {}", name, all.size(),
          count);
  return all;
}

double Arguments::number(std::string_view name) const {
  const Numbers all = numbers(name);
  require(all.size() == 1, "{} must be one number, and has {}", name, all.size());
  return all[0];
}

std::int64_t Arguments::integer(std::string_view name) const { return whole(number(name)); }

DType Arguments::dtype_or(DType fallback) const {
  return word("dtype").empty() ? fallback : parse_dtype(word("dtype"));
}

std::int64_t whole(double value) {
  if (std::isnan(value)) return kVariable;
  if (std::abs(value) > 0x1p40) fail<DataError>("{} is too large for a size or a position", value);
  return static_cast<std::int64_t>(value);
}

double real(std::int64_t extent) { return extent == kVariable ? NAN : static_cast<double>(extent); }

Shape shape_from(const Numbers& extents) {
  Shape shape;
  for (const double extent : extents) {
    if (extent < 0) fail<DataError>("an extent of {} is negative", extent);
    shape.push_back(whole(extent));
  }
  return shape;
}

}  // namespace feedline::compat::dali
