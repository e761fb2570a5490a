#pragma once

#include <feedline/export.h>
#include <feedline/named.h>

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace feedline {

/// What JSON can hold: null, a boolean, an integer, a number, a string, a list or a map. Options,
/// metadata and loader states are made of these. A copy is deep.
class FEEDLINE_API Value {
 public:
  using List = std::vector<Value>;
  using Map = Named<Value>;

  // NOLINTBEGIN(google-explicit-constructor): options are written as literals.
  Value() = default;
  Value(bool value) : value_(value) {}
  Value(double value) : value_(value) {}
  Value(const char* value) : value_(std::string(value)) {}
  Value(std::string value) : value_(std::move(value)) {}
  Value(List value);
  Value(Map value);
  template <std::integral T>
  Value(T value) : value_(static_cast<std::int64_t>(value)) {}
  template <class T>
  Value(const std::vector<T>& items) : value_(List(items.begin(), items.end())) {}
  // NOLINTEND(google-explicit-constructor)

  bool is_null() const { return is<std::monostate>(); }
  /// Returns whether it holds a `T`: bool, std::int64_t, double, std::string, List or Map.
  template <class T>
  bool is() const {
    return std::holds_alternative<T>(value_);
  }

  /// Each returns what is held, and throws an OptionError if that is of another kind. An integer is
  /// also a number. A reference is valid as long as the value is unchanged.
  bool boolean() const;
  std::int64_t integer() const;
  double number() const;
  const std::string& string() const;
  const List& list() const;
  const Map& map() const;
  std::vector<std::string> strings() const;

  /// Calls `visitor` with what is held, which for null is a std::monostate.
  template <class Visitor>
  decltype(auto) visit(const Visitor& visitor) const {
    return std::visit(visitor, value_);
  }

  bool operator==(const Value& other) const;

 private:
  template <class T>
  const T& get(std::string_view wanted) const;

  std::variant<std::monostate, bool, std::int64_t, double, std::string, List, Map> value_;
};

using Options = Value::Map;
using Metadata = Value::Map;

/// Returns the value as JSON text, with the keys of maps in their order.
FEEDLINE_API std::string to_json(const Value& value);
/// The inverse. Throws an OptionError if the text is not JSON, or is nested too deeply.
FEEDLINE_API Value parse_json(std::string_view json);

}  // namespace feedline
