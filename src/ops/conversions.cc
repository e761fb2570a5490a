// The conversions of the types that any op may have among its options.

#include <feedline/cuda.h>
#include <feedline/op_registry.h>

#include <algorithm>
#include <utility>

#include "core/choose.h"
#include "core/error.h"

namespace feedline {
namespace {

using Kind = ArgumentType::Kind;
using Name = std::string_view;

/// The argument's Value, which must hold one of `Held`.
template <class... Held>
const Value& value_holding(Name name, std::string_view wanted, const Argument& argument) {
  const auto* value = argument.get_if<Value>();
  if (value == nullptr || !(value->is<Held>() || ...)) throw_wrong_argument(name, wanted, argument);
  return *value;
}

const Value::Map& map_with(std::initializer_list<const char*> keys, Name name,
                           std::string_view wanted, const Argument& argument) {
  const Value::Map& map = value_holding<Value::Map>(name, wanted, argument).map();
  if (!std::ranges::all_of(keys, [&](const char* key) { return map.contains(key); }))
    throw_wrong_argument(name, wanted, argument);
  return map;
}

bool read_boolean(Name name, const Argument& argument) {
  const Value& value = value_holding<bool, std::int64_t>(name, "true or false", argument);
  if (value.is<bool>()) return value.boolean();
  if (value != 0 && value != 1) throw_wrong_argument(name, "true or false", argument);
  return value == 1;
}

template <class T>
T read_integer(Name name, const Argument& argument) {
  const std::int64_t number = value_holding<std::int64_t>(name, "an integer", argument).integer();
  require(std::in_range<T>(number), "{} is out of range: {}", name, number);
  return static_cast<T>(number);
}

double read_number(Name name, const Argument& argument) {
  return value_holding<std::int64_t, double>(name, "a number", argument).number();
}

std::string read_text(Name name, const Argument& argument) {
  return value_holding<std::string>(name, "a string", argument).string();
}

DType read_dtype(Name name, const Argument& argument) {
  return parse_dtype(read_text(name, argument));
}

Shape read_shape(Name name, const Argument& argument) {
  std::vector<std::int64_t> extents;
  for (const Argument& extent : detail::items_of(argument))
    extents.push_back(extent.is_null() ? kVariable : read_integer<std::int64_t>(name, extent));
  return Shape(extents);
}

Ops read_ops(Name name, const Argument& argument) {
  if (const auto* ops = argument.get_if<Ops>()) return *ops;
  Ops ops;
  for (const Argument& item : detail::items_of(argument)) {
    const Value::Map& call = map_with({"op"}, name, R"(ops, each like {"op": NAME, ...})", item);
    Arguments arguments;
    for (const auto& [key, value] : call) {
      if (key != "op") arguments.append(key, value);
    }
    const std::string op = read_text("op", call["op"]);
    ops.push_back(with_context(op, [&] { return make_op(op, arguments); }));
  }
  return ops;
}

std::vector<Ops> read_branches(Name name, const Argument& argument) {
  if (const auto* branches = argument.get_if<std::vector<Ops>>()) return *branches;
  std::vector<Ops> branches;
  for (const Value& item : value_holding<Value::List>(name, "a list of branches", argument).list())
    branches.push_back(read_ops(name, item));
  return branches;
}

/// Integers become int64, unless there is a float among them.
Tensor read_array(Name name, const Argument& argument) {
  if (const auto* array = argument.get_if<Tensor>()) return *array;
  const auto refuse = [&] { throw_wrong_argument(name, "a rectangular array", argument); };
  if (argument.get_if<Value>() == nullptr) refuse();

  Shape shape;
  Value::List items(1, *argument.get_if<Value>());
  while (!items.empty() && items[0].is<Value::List>()) {
    const std::size_t extent = items[0].list().size();
    shape.push_back(static_cast<std::int64_t>(extent));
    for (const Value& row : std::exchange(items, {})) {
      if (!row.is<Value::List>() || row.list().size() != extent) refuse();
      items.insert(items.end(), row.list().begin(), row.list().end());
    }
  }

  const auto each = [&](auto read) {
    std::vector<decltype(read(name, argument))> elements(items.size());
    std::ranges::transform(items, elements.begin(), std::bind_front(read, name));
    return elements;
  };
  if (std::ranges::all_of(items, &Value::is<std::int64_t>))
    return Tensor::vector(each(read_integer<std::int64_t>)).reshaped(shape);
  if (!items[0].is<std::string>() || shape.rank() > 1)
    return Tensor::vector(each(read_number)).reshaped(shape);
  const std::vector<std::string> texts = each(read_text);
  if (shape.rank() == 0) return Tensor::text(texts[0]);
  return Tensor::strings(DType::text, std::vector<std::string_view>(texts.begin(), texts.end()));
}

LookupTable read_table(Name name, const Argument& argument) {
  if (const auto* table = argument.get_if<LookupTable>()) return *table;
  const auto* value = argument.get_if<Value>();
  if (value == nullptr || !value->is<Value::Map>()) return {.values = read_array(name, argument)};
  const Value::Map& parts = map_with({"keys", "values"}, name,
                                     R"(a list, or {"keys": [...], "values": [...]})", argument);
  return {read_array("keys", parts["keys"]), read_array("values", parts["values"])};
}

Feature read_feature(Name name, const Argument& argument) {
  if (const auto* feature = argument.get_if<Feature>()) return *feature;
  const Value::Map& parts =
      map_with({"dtype", "shape"}, name, R"({"dtype": NAME, "shape": [...]})", argument);
  return {read_dtype("dtype", parts["dtype"]), read_shape("shape", parts["shape"])};
}

/// For a type that an Argument holds as it is.
template <class T>
Conversion<T> held_as_is(Kind kind, T (*read)(Name, const Argument&)) {
  return {{kind}, read, [](const T& value) { return Argument(value); }};
}

}  // namespace

Conversion<bool> conversion(Of<bool> /*type*/) { return held_as_is(Kind::boolean, read_boolean); }

Conversion<int> conversion(Of<int> /*type*/) {
  return held_as_is(Kind::integer, read_integer<int>);
}

Conversion<std::int64_t> conversion(Of<std::int64_t> /*type*/) {
  return held_as_is(Kind::integer, read_integer<std::int64_t>);
}

Conversion<double> conversion(Of<double> /*type*/) { return held_as_is(Kind::number, read_number); }

Conversion<std::string> conversion(Of<std::string> /*type*/) {
  return held_as_is(Kind::text, read_text);
}

Conversion<Ops> conversion(Of<Ops> /*type*/) { return held_as_is(Kind::ops, read_ops); }

Conversion<std::vector<Ops>> conversion(Of<std::vector<Ops>> /*type*/) {
  return held_as_is(Kind::branches, read_branches);
}

Conversion<LookupTable> conversion(Of<LookupTable> /*type*/) {
  return held_as_is(Kind::table, read_table);
}

Conversion<Feature> conversion(Of<Feature> /*type*/) {
  return held_as_is(Kind::feature, read_feature);
}

Conversion<Tensor> conversion(Of<Tensor> /*type*/) {
  return {{Kind::array}, read_array, [](const Tensor& array) {
            return array ? Argument(array) : Argument();
          }};
}

Conversion<DType> conversion(Of<DType> /*type*/) {
  return {{Kind::dtype}, read_dtype, [](DType dtype) { return std::string(to_string(dtype)); }};
}

Conversion<Device> conversion(Of<Device> /*type*/) {
  return {{Kind::device},
          [](Name name, const Argument& given) { return parse_device(read_text(name, given)); },
          [](Device device) { return to_string(device); }};
}

Conversion<Shape> conversion(Of<Shape> /*type*/) {
  return {{Kind::shape}, read_shape, [](const Shape& shape) {
            return Value::List(shape.begin(), shape.end());
          }};
}

std::vector<Argument> detail::items_of(const Argument& argument) {
  const auto* value = argument.get_if<Value>();
  if (value == nullptr || !value->is<Value::List>()) return {argument};
  return {value->list().begin(), value->list().end()};
}

Argument detail::list_of(const std::vector<Argument>& items) {
  if (items.size() == 1) return items[0];
  Value::List list;
  for (const Argument& item : items) list.push_back(std::get<Value>(item.variant()));
  return list;
}

Conversion<int> detail::position_among(const std::vector<std::string>& words) {
  return {{.kind = Kind::text, .words = words},
          [words](Name name, const Argument& argument) {
            return choose<int>(name, read_text(name, argument), words);
          },
          [words](int position) {
            return position >= 0 && position < std::ssize(words) ? Argument(words[position])
                                                                 : Argument();
          }};
}

}  // namespace feedline
