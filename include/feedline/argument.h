#pragma once

#include <feedline/export.h>
#include <feedline/op.h>
#include <feedline/schema.h>
#include <feedline/value.h>

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

// The values of ops' options, and their conversion to and from C++ types.

namespace feedline {

/// A dictionary in two arrays: `values` has a row for each of `keys`. If `keys` is null, the keys
/// are the rows' positions.
struct LookupTable {
  Tensor keys{};
  Tensor values;
};

/// What is given for one option of an op. Anything can be given as a `Value`, which is how C gives
/// it:
///
///     an op       {"op": "image.solarize", "p": 1}, which is its name and its arguments
///     branches    a list, of which each item is an op or a list of ops
///     a Tensor    a number or a string, a list of strings, or nested lists of numbers
///     a table     {"keys": [...], "values": [...]}, or only the list of values
///     a Feature   {"dtype": "uint8", "shape": [null, 3]}
class Argument {
 public:
  using Variant = std::variant<Value, Ops, std::vector<Ops>, Tensor, LookupTable, Feature>;

  /// Null, which is Python's None.
  Argument() = default;
  // NOLINTBEGIN(google-explicit-constructor): arguments are written as literals.
  template <std::convertible_to<Value> T>
  Argument(T value) : held_(std::in_place_type<Value>, std::move(value)) {}
  Argument(Ops ops) : held_(std::in_place_type<Ops>, std::move(ops)) {}
  Argument(std::vector<Ops> branches)
      : held_(std::in_place_type<std::vector<Ops>>, std::move(branches)) {}
  Argument(Tensor array) : held_(std::move(array)) {}
  Argument(LookupTable table) : held_(std::move(table)) {}
  Argument(Feature feature) : held_(std::move(feature)) {}
  // NOLINTEND(google-explicit-constructor)

  /// Returns what it holds if that is a T, and otherwise null. The pointer lives as long as this.
  template <class T>
  const T* get_if() const {
    return std::get_if<T>(&held_);
  }
  const Variant& variant() const { return held_; }
  bool is_null() const { return get_if<Value>() != nullptr && get_if<Value>()->is_null(); }

 private:
  Variant held_;
};

using Arguments = Named<Argument>;

/// Returns the argument as Python writes it. An array is shown as its type, its shape and a hash of
/// its bytes.
FEEDLINE_API std::string to_string(const Argument& argument);

/// Throws the OptionError "`name` must be `wanted`, not `given`".
[[noreturn]] FEEDLINE_API void throw_wrong_argument(std::string_view name, std::string_view wanted,
                                                    const Argument& given);

/// What an option takes. The bindings convert their languages' values by it, and the reference and
/// Python's type annotations show it.
struct ArgumentType {
  enum class Kind : std::uint8_t {
    boolean,
    integer,
    number,
    text,
    dtype,
    device,
    shape,
    ops,
    branches,
    array,
    table,
    feature,
  };

  Kind kind;
  /// Whether it takes a list of that kind. One item then counts as a list of one.
  bool is_list = false;
  /// Whether it also takes null.
  bool is_optional = false;
  /// For text, the only strings that it takes. For another kind, strings that it takes as well.
  std::vector<std::string> words{};
};

/// Converts between arguments and the type T. `read(write(value))` must equal `value`, because an
/// op's description, and so its cache key, is made of what `write` returns.
template <class T>
struct Conversion {
  ArgumentType type;
  /// Throws an OptionError that names the option `name` if the argument is not a T.
  std::function<T(std::string_view name, const Argument& argument)> read;
  std::function<Argument(const T& value)> write;
};

/// Selects an overload of `conversion`.
template <class T>
using Of = std::type_identity<T>;

/// These return the conversion that an option of a type gets unless it names another. To add a type
/// of your own, declare such an overload in that type's namespace.
FEEDLINE_API Conversion<bool> conversion(Of<bool>);
FEEDLINE_API Conversion<int> conversion(Of<int>);
FEEDLINE_API Conversion<std::int64_t> conversion(Of<std::int64_t>);
FEEDLINE_API Conversion<double> conversion(Of<double>);
FEEDLINE_API Conversion<std::string> conversion(Of<std::string>);
FEEDLINE_API Conversion<DType> conversion(Of<DType>);
FEEDLINE_API Conversion<Device> conversion(Of<Device>);
FEEDLINE_API Conversion<Shape> conversion(Of<Shape>);
FEEDLINE_API Conversion<Ops> conversion(Of<Ops>);
FEEDLINE_API Conversion<std::vector<Ops>> conversion(Of<std::vector<Ops>>);
FEEDLINE_API Conversion<Tensor> conversion(Of<Tensor>);
FEEDLINE_API Conversion<LookupTable> conversion(Of<LookupTable>);
FEEDLINE_API Conversion<Feature> conversion(Of<Feature>);

namespace detail {
/// A list's items, or else the argument alone.
FEEDLINE_API std::vector<Argument> items_of(const Argument& argument);
/// The reverse. The items must hold Values.
FEEDLINE_API Argument list_of(const std::vector<Argument>& items);
FEEDLINE_API Conversion<int> position_among(const std::vector<std::string>& words);
}  // namespace detail

/// A list of booleans, numbers, strings or enumerators.
template <class T>
Conversion<std::vector<T>> conversion(Of<std::vector<T>> /*type*/) {
  Conversion<T> item = conversion(Of<T>());
  item.type.is_list = true;
  return {item.type,
          [read = item.read](std::string_view name, const Argument& argument) {
            std::vector<T> values;
            for (const Argument& given : detail::items_of(argument))
              values.push_back(read(name, given));
            return values;
          },
          [write = item.write](const std::vector<T>& values) {
            std::vector<Argument> items;
            items.reserve(values.size());
            for (const T& value : values) items.push_back(write(value));
            return detail::list_of(items);
          }};
}

/// A T, or null.
template <class T>
Conversion<std::optional<T>> conversion(Of<std::optional<T>> /*type*/) {
  Conversion<T> inner = conversion(Of<T>());
  inner.type.is_optional = true;
  return {inner.type,
          [read = inner.read](std::string_view name, const Argument& argument) {
            return argument.is_null() ? std::nullopt : std::optional<T>(read(name, argument));
          },
          [write = inner.write](const std::optional<T>& value) {
            return value ? write(*value) : Argument();
          }};
}

/// Returns the conversion for an enumeration. `words` are the names of its enumerators in their
/// order, from `first` on. The error for any other word suggests the nearest.
template <class Enum>
Conversion<Enum> choice(const std::vector<std::string>& words, Enum first = {}) {
  const Conversion<int> position = detail::position_among(words);
  const auto offset = static_cast<int>(first);
  return {position.type,
          [offset, read = position.read](std::string_view name, const Argument& argument) {
            return static_cast<Enum>(offset + read(name, argument));
          },
          [offset, write = position.write](Enum value) {
            return write(static_cast<int>(value) - offset);
          }};
}

}  // namespace feedline
