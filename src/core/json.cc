#include <feedline/value.h>

#include <nlohmann/json.hpp>
#include <unordered_map>

#include "core/error.h"

namespace feedline {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t kMaxDepth = 64;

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

/// Makes a Value of the parser's events. The library's own ordered tree takes quadratic time.
class Builder final : public nlohmann::json_sax<Json> {
 public:
  bool null() override { return add({}); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(std::int64_t value) override { return add(value); }
  bool number_unsigned(std::uint64_t value) override {
    return value > INT64_MAX ? add(static_cast<double>(value)) : add(value);
  }
  bool number_float(double value, const std::string& /*text*/) override { return add(value); }
  bool string(std::string& value) override { return add(std::move(value)); }
  bool binary(Json::binary_t& /*value*/) override { return false; }

  bool start_array(std::size_t /*size*/) override { return descend(); }
  bool end_array() override { return add(ascend().values); }

  bool start_object(std::size_t /*size*/) override { return descend(); }
  bool key(std::string& name) override {
    levels_.back().names.push_back(std::move(name));
    return true;
  }
  /// A name that is used twice keeps its first place and its last value.
  bool end_object() override {
    Level level = ascend();
    std::unordered_map<std::string_view, std::size_t> last;
    for (std::size_t i = 0; i < level.names.size(); ++i) last[level.names[i]] = i;
    Value::Map map;
    for (const std::string& name : level.names) {
      if (const auto found = last.extract(name))
        map.append(name, std::move(level.values[found.mapped()]));
    }
    return add(std::move(map));
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    fail<OptionError>("not valid JSON: {}", error.what());
  }

  Value take() { return std::move(levels_[0].values[0]); }

 private:
  struct Level {
    Value::List values;
    std::vector<std::string> names;
  };

  bool add(Value value) {
    levels_.back().values.push_back(std::move(value));
    return true;
  }
  bool descend() {
    require(levels_.size() <= kMaxDepth, "the JSON is nested more than {} deep", kMaxDepth);
    levels_.emplace_back();
    return true;
  }
  Level ascend() {
    Level level = std::move(levels_.back());
    levels_.pop_back();
    return level;
  }

  std::vector<Level> levels_{1};
};

}  // namespace

std::string to_json(const Value& value) {
  return encode(value).dump(-1, ' ', false, Json::error_handler_t::replace);
}

Value parse_json(std::string_view json) {
  Builder builder;
  Json::sax_parse(json, &builder);
  return builder.take();
}

}  // namespace feedline
