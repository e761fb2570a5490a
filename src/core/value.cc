#include <feedline/value.h>

#include "core/error.h"

namespace feedline {

Value::Value(List value) : value_(std::move(value)) {}

Value::Value(Map value) : value_(std::move(value)) {}

template <class T>
const T& Value::get(std::string_view wanted) const {
  if (const T* held = std::get_if<T>(&value_)) return *held;
  fail<OptionError>("expected {}, got {:.60}", wanted, to_json(*this));
}

bool Value::boolean() const { return get<bool>("true or false"); }

std::int64_t Value::integer() const { return get<std::int64_t>("an integer"); }

double Value::number() const {
  return is<std::int64_t>() ? static_cast<double>(integer()) : get<double>("a number");
}

const std::string& Value::string() const { return get<std::string>("a string"); }

const Value::List& Value::list() const { return get<List>("a list"); }

const Value::Map& Value::map() const { return get<Map>("a dictionary"); }

std::vector<std::string> Value::strings() const {
  std::vector<std::string> result;
  result.reserve(list().size());
  for (const Value& item : list()) result.push_back(item.string());
  return result;
}

bool Value::operator==(const Value& other) const { return value_ == other.value_; }

}  // namespace feedline
