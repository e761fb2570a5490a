#include "containers/text/yaml.h"

#include <yaml.h>

#include <algorithm>
#include <map>
#include <new>
#include <set>
#include <utility>

#include "core/error.h"

namespace feedline {
namespace {

constexpr int kDeepestYaml = 16;
constexpr std::int64_t kMostCopied = 1 << 20;
constexpr int kMostSunk = 1000;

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
    if (event_.type == YAML_ALIAS_EVENT) return alias(depth);
    const std::string name = anchor();
    const std::int64_t before = std::exchange(size_, size_ + 1);
    Value value = event_.type == YAML_SCALAR_EVENT          ? scalar()
                  : event_.type == YAML_MAPPING_START_EVENT ? mapping(depth)
                                                            : sequence(depth);
    if (!name.empty()) anchors_[name] = {value, size_ - before, depth};
    return value;
  }

  std::string anchor() const {
    const auto& data = event_.data;
    const yaml_char_t* name = event_.type == YAML_SCALAR_EVENT ? data.scalar.anchor
                              : event_.type == YAML_MAPPING_START_EVENT
                                  ? data.mapping_start.anchor
                                  : data.sequence_start.anchor;
    return name != nullptr ? reinterpret_cast<const char*>(name) : "";
  }

  Value alias(int depth) {
    const auto found = anchors_.find(reinterpret_cast<const char*>(event_.data.alias.anchor));
    if (found == anchors_.end()) refuse("an alias has no anchor before it");
    size_ += found->second.size;
    copied_ += found->second.size;
    sunk_ += std::max(depth - found->second.depth, 0);
    if (copied_ > kMostCopied || sunk_ > kMostSunk) refuse("its aliases stand for too much");
    return found->second.value;
  }

  Value sequence(int depth) {
    Value::List list;
    while (next() != YAML_SEQUENCE_END_EVENT) list.push_back(node(depth + 1));
    return list;
  }

  Value scalar() {
    const auto& scalar = event_.data.scalar;
    std::string text(reinterpret_cast<const char*>(scalar.value), scalar.length);
    size_ += std::ssize(text) / 64;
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

  struct Anchored {
    Value value;
    std::int64_t size;
    int depth;
  };

  std::map<std::string, Anchored> anchors_;
  /// In values: all so far, and those that aliases stand for.
  std::int64_t size_ = 0;
  std::int64_t copied_ = 0;
  /// How much deeper the aliases lie than their anchors, together. Copying recurses that far.
  int sunk_ = 0;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
};

}  // namespace

Value parse_yaml(std::string_view text) { return YamlParser(text).document(); }

}  // namespace feedline
