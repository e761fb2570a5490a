#include <feedline/value.h>

#include <limits>
#include <nlohmann/json.hpp>

#include "core/error.h"

namespace feedline {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kMaxDepth = 64;

Json encode(const Value& value) {
  return value.visit([]<class T>(const T& held) {
    Json json;
    if constexpr (std::is_same_v<T, Value::List>) {
      json = Json::array();
      for (const Value& item : held) json.push_back(encode(item));
    } else if constexpr (std::is_same_v<T, Value::Map>) {
      Json::object_t members;
      for (const auto& [name, item] : held) members.emplace_back(name, encode(item));
      json = std::move(members);
    } else if constexpr (!std::is_same_v<T, std::monostate>) {
      json = held;
    }
    return json;
  });
}

Value decode(const Json& json, int depth) {
  require(depth <= kMaxDepth, "the JSON is nested more than {} deep", kMaxDepth);
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_unsigned() && json.get<std::uint64_t>() > INT64_MAX) return json.get<double>();
  if (json.is_number_integer()) return json.get<std::int64_t>();
  if (json.is_number()) return json.get<double>();
  if (json.is_string()) return json.get<std::string>();
  if (json.is_array()) {
    Value::List list;
    for (const Json& item : json) list.push_back(decode(item, depth + 1));
    return list;
  }
  if (json.is_object()) {
    Value::Map map;
    for (const auto& item : json.items()) map.append(item.key(), decode(item.value(), depth + 1));
    return map;
  }
  return {};
}

}  // namespace

std::string to_json(const Value& value) {
  return encode(value).dump(-1, ' ', false, Json::error_handler_t::replace);
}

Value parse_json(std::string_view json) {
  try {
    return decode(Json::parse(json), 0);
  } catch (const Json::exception& error) {
    fail<OptionError>("not valid JSON: {}", error.what());
  }
}

}  // namespace feedline
