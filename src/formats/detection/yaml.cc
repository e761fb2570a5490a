#include "formats/detection/yaml.h"

#include <yaml.h>

#include <new>
#include <set>

#include "core/error.h"

namespace feedline::detection {
namespace {

constexpr int kDeepestYaml = 16;

class YamlParser {
 public:
  explicit YamlParser(std::string_view text) {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(text.data()),
                                 text.size());
  }
  YamlParser(const YamlParser&) = delete;
  YamlParser& operator=(const YamlParser&) = delete;
  ~YamlParser() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  Value document() {
    next();
    if (next() != YAML_DOCUMENT_START_EVENT) return {};
    next();
    return node(0);
  }

 private:
  yaml_event_type_t next() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) != 0) return event_.type;
    if (parser_.error == YAML_MEMORY_ERROR) throw std::bad_alloc();
    if (parser_.error == YAML_READER_ERROR)
      fail<DataError>("byte {}: {}: save it as UTF-8", parser_.problem_offset, parser_.problem);
    fail<DataError>("line {}: {}", parser_.problem_mark.line + 1, parser_.problem);
  }

  [[noreturn]] void refuse(std::string_view cause) const {
    fail<DataError>("line {}: {}", event_.start_mark.line + 1, cause);
  }

  /// The one that the present event starts.
  Value node(int depth) {
    if (depth > kDeepestYaml) refuse(fmt::format("it is nested more than {} deep", kDeepestYaml));
    if (event_.type == YAML_SCALAR_EVENT) return scalar();
    if (event_.type == YAML_MAPPING_START_EVENT) return mapping(depth);
    if (event_.type != YAML_SEQUENCE_START_EVENT)
      refuse("aliases are not read: write the value out");
    Value::List list;
    while (next() != YAML_SEQUENCE_END_EVENT) list.push_back(node(depth + 1));
    return list;
  }

  Value scalar() const {
    const auto& scalar = event_.data.scalar;
    std::string text(reinterpret_cast<const char*>(scalar.value), scalar.length);
    const bool is_null =
        scalar.style == YAML_PLAIN_SCALAR_STYLE && (text.empty() || text == "~" || text == "null");
    return is_null ? Value() : Value(std::move(text));
  }

  Value mapping(int depth) {
    Value::Map map;
    std::set<std::string> keys;
    while (next() != YAML_MAPPING_END_EVENT) {
      const Value key = node(depth + 1);
      if (!key.is<std::string>()) refuse("a key must be text");
      if (!keys.insert(key.string()).second)
        refuse(fmt::format("the key '{:.80}' is there twice", key.string()));
      next();
      map.append(key.string(), node(depth + 1));
    }
    return map;
  }

  yaml_parser_t parser_{};
  yaml_event_t event_{};
};

}  // namespace

Value parse_yaml(std::string_view text) { return YamlParser(text).document(); }

}  // namespace feedline::detection
