#include "containers/table/json.h"

#include <simdjson.h>

#include <optional>
#include <unordered_map>

#include "containers/table/json_dialect.h"
#include "containers/table/type.h"
#include "core/error.h"
#include "core/text.h"

namespace feedline::table {
namespace {

namespace dom = simdjson::dom;

// With more keys than this, a table of them is quicker than a search for each column.
constexpr std::size_t kMostKeysSearched = 16;

void write_string(std::string_view text, CellWriter& out) {
  if (!text.starts_with(kTokenMark)) return out.text(text);
  text.remove_prefix(kTokenMark.size());
  const bool is_integer = text.find_first_not_of("-0123456789") == std::string_view::npos;
  is_integer ? out.long_integer(text) : out.number(parse_number<double>(text).value_or(0));
}

void write_element(dom::element value, CellWriter& out) {
  using enum dom::element_type;
  switch (value.type()) {
    case NULL_VALUE: return out.null();
    case BOOL: return out.number(value.get_bool().value_unsafe());
    case INT64: return out.number(value.get_int64().value_unsafe());
    case UINT64: return out.number(value.get_uint64().value_unsafe());
    case DOUBLE: return out.number(value.get_double().value_unsafe());
    case STRING: return write_string(value.get_string().value_unsafe(), out);
    case ARRAY:
      out.begin_list();
      for (const dom::element item : dom::array(value)) write_element(item, out);
      return out.end_list();
    default:
      out.begin_object();
      for (const auto [key, item] : dom::object(value)) {
        out.text(key);
        write_element(item, out);
      }
      return out.end_object();
  }
}

std::optional<dom::element> step_into(dom::element value, std::string_view step) {
  std::optional<dom::element> found;
  if (value.is_object()) {
    for (const auto [key, item] : dom::object(value)) {
      if (key == step) found = item;
    }
  } else if (const auto position = parse_number<std::int64_t>(step); position && value.is_array()) {
    const dom::array list(value);
    const auto item = list.at(*position < 0 ? list.size() + *position : *position);
    if (item.error() == simdjson::SUCCESS) found = item.value_unsafe();
  }
  return found;
}

std::string_view cause_of(simdjson::error_code error) {
  if (error == simdjson::UTF8_ERROR) return "it is not UTF-8";
  if (error == simdjson::DEPTH_ERROR) return "it is nested more than 64 deep";
  if (error == simdjson::UNESCAPED_CHARS) return "a string holds a control character";
  if (error == simdjson::UNCLOSED_STRING) return "a string is never closed";
  return "it is cut short, or a comma, a quote or a bracket is wrong";
}

}  // namespace

struct JsonDocument::State {
  State() {
    if (parser.allocate(0, kDeepestType) != simdjson::SUCCESS) throw std::bad_alloc();
  }

  static State& of_thread() {
    thread_local State state;
    return state;
  }

  std::optional<dom::element> member(std::string_view key) {
    if (!root.is_object() || dom::object(root).size() <= kMostKeysSearched)
      return step_into(root, key);
    if (members.empty()) {
      for (const auto [name, item] : dom::object(root)) members[name] = item;
    }
    const auto found = members.find(key);
    return found != members.end() ? std::optional(found->second) : std::nullopt;
  }

  dom::parser parser;
  dom::element root;
  std::unordered_map<std::string_view, dom::element> members;
};

JsonDocument::JsonDocument(std::string_view text) : state_(State::of_thread()) {
  if (!state_.members.empty()) state_.members.clear();
  simdjson::error_code error = state_.parser.parse(text.data(), text.size()).get(state_.root);
  if (error != simdjson::SUCCESS)
    error = state_.parser.parse(to_strict_json(text)).get(state_.root);
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  if (error != simdjson::SUCCESS)
    fail<DataError>("'{:.40}' is not valid JSON: {}", text, cause_of(error));
}

bool JsonDocument::is_object() const { return state_.root.is_object(); }

void JsonDocument::write(CellWriter& out) const { write_element(state_.root, out); }

bool JsonDocument::write(std::span<const std::string_view> path, CellWriter& out) const {
  std::optional<dom::element> value = path.empty() ? state_.root : state_.member(path[0]);
  for (std::size_t step = 1; step < path.size() && value; ++step)
    value = step_into(*value, path[step]);
  if (value) write_element(*value, out);
  return value.has_value();
}

}  // namespace feedline::table
