#include "formats/hub/card.h"

#include <cctype>

#include "containers/table/hub_features.h"
#include "containers/text/yaml.h"
#include "core/text.h"
#include "storage/text_lines.h"

namespace feedline::hub {
namespace {

using table::member_of;

Value feature_from_yaml(const Value& yaml);

Value tagged(std::string tag, Value::Map parts = {}) {
  tag[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(tag[0])));
  parts.append("_type", std::move(tag));
  return parts;
}

Value class_label(const Value& names) {
  if (!names.is<Value::Map>()) return tagged("ClassLabel", {{"names", names}});
  Value::List by_number(names.map().size());
  for (const auto& [key, name] : names.map()) {
    const std::size_t number = parse_number<std::size_t>(key).value_or(SIZE_MAX);
    if (number >= by_number.size()) return {};
    by_number[number] = name;
  }
  return tagged("ClassLabel", {{"names", by_number}});
}

Value feature_from_yaml(const Value& yaml) {
  if (yaml.is<std::string>()) return tagged(yaml.string());
  if (yaml.is<Value::List>()) {
    Value::Map members;
    for (const Value& member : yaml.list()) {
      const Value& name = member_of(member, "name");
      if (name.is<std::string>()) members.append(name.string(), feature_from_yaml(member));
    }
    return members;
  }
  if (!yaml.is<Value::Map>()) return {};
  for (const auto& [key, value] : yaml.map()) {
    if (key == "dtype" || key == "struct") return feature_from_yaml(value);
    if (key == "class_label") return class_label(member_of(value, "names"));
    if (key == "list" || key == "sequence" || key == "large_list")
      return Value::List{feature_from_yaml(value)};
    if (key == "image" || key == "audio" || key == "video") return tagged(key);
  }
  return {};
}

}  // namespace

Value parse_card(std::string_view readme) {
  storage::TextLines lines(readme);
  if (lines.next() != "---") return {};
  // The opening mark stays, so that errors count lines as the file does.
  const std::int64_t begin = lines.start().offset;
  while (const std::optional<std::string_view> line = lines.next_raw()) {
    if (line->starts_with("---") && trim(*line) == "---")
      return parse_yaml(readme.substr(begin, lines.start().offset - begin));
  }
  return {};
}

Value card_features(const Value& card, const std::string& config) {
  for (const Value& info : as_list(member_of(card, "dataset_info"))) {
    const Value& name = member_of(info, "config_name");
    if (name.is_null() || name == config) return feature_from_yaml(member_of(info, "features"));
  }
  return {};
}

Value::List as_list(const Value& value) {
  if (value.is_null()) return {};
  return value.is<Value::List>() ? value.list() : Value::List{value};
}

}  // namespace feedline::hub
