#include "core/options.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/error.h"
#include "core/text.h"

namespace feedline {
namespace {

bool parse_boolean(const std::string& text) {
  const std::string word = to_lower(text);
  if (word == "1" || word == "true" || word == "yes" || word == "on") return true;
  if (word == "0" || word == "false" || word == "no" || word == "off") return false;
  fail<OptionError>("expected true or false, got '{}'", text);
}

template <class T>
T parse_or_fail(std::string_view text, std::string_view wanted) {
  if (const auto number = parse_number<T>(trim(text))) return *number;
  fail<OptionError>("expected {}, got '{}'", wanted, text);
}

/// "512", "1.5GB" (powers of 1000), "20GiB" or "20G" (powers of 1024).
std::int64_t parse_byte_count(const std::string& text) {
  constexpr std::string_view kPrefixes = "kmgt";
  const std::string lower = to_lower(trim(text));
  const std::size_t prefix = lower.find_first_of(kPrefixes);
  if (prefix == std::string::npos) return parse_or_fail<std::int64_t>(text, "a number of bytes");

  const std::string_view unit = std::string_view(lower).substr(prefix + 1);
  const double bytes =
      parse_or_fail<double>(lower.substr(0, prefix), "a size such as 20GiB") *
      std::pow(unit == "b" ? 1000 : 1024, static_cast<double>(kPrefixes.find(lower[prefix]) + 1));
  require((unit.empty() || unit == "b" || unit == "ib") && bytes >= 0 && bytes < 0x1p63,
          "expected a size such as 20GiB, got '{}'", text);
  return static_cast<std::int64_t>(bytes);
}

/// Python writes large counts as 1e9.
std::int64_t whole_number(const Value& value) {
  if (!value.is<double>()) return value.integer();
  const double number = value.number();
  require(number == std::trunc(number) && std::fabs(number) < 0x1p63, "expected an integer, got {}",
          number);
  return static_cast<std::int64_t>(number);
}

Value coerce_string(OptionType type, const std::string& text) {
  switch (type) {
    case OptionType::boolean: return parse_boolean(text);
    case OptionType::integer: return parse_or_fail<std::int64_t>(text, "an integer");
    case OptionType::number: return parse_or_fail<double>(text, "a number");
    case OptionType::byte_count: return parse_byte_count(text);
    case OptionType::paths:
    case OptionType::dtypes:
    case OptionType::strings: return Value::List{text};
    case OptionType::json: {
      // A bare word, such as a column's name, needs no quotes.
      const bool is_nested = text.starts_with('[') || text.starts_with('{');
      return is_nested ? parse_json(text) : text;
    }
    default: return text;
  }
}

Value coerce(OptionType type, const Value& value) {
  if (value.is<std::string>()) return coerce_string(type, value.string());
  switch (type) {
    case OptionType::boolean: return value.boolean();
    case OptionType::integer:
    case OptionType::byte_count: return whole_number(value);
    case OptionType::number: return value.number();
    case OptionType::paths:
    case OptionType::dtypes:
    case OptionType::strings:
      for (const Value& item : value.list()) item.string();
      return value;
    case OptionType::json: return value;
    default: return value.string();
  }
}

}  // namespace

std::string_view to_string(OptionType type) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"bool", "int", "float", "bytes", "str", "path", "strings", "json", "paths", "dtypes"});
  return kNames[static_cast<std::size_t>(type)];
}

Options resolve_options(const OptionTable& table, const Options& given) {
  Options resolved;
  for (const OptionSpec& spec : table) resolved.append(spec.name, spec.default_value);
  for (const Options::Entry& option : given) {
    const auto position = resolved.find(option.name);
    if (!position) detail::throw_unknown_name("option", option.name, resolved.names());
    if (option.value.is_null()) continue;
    resolved.set(option.name, with_context(fmt::format("option '{}'", option.name), [&] {
                   return coerce(table[*position].type, option.value);
                 }));
  }
  return resolved;
}

bool is_given(const Options& options, std::string_view name) {
  return options.contains(name) && !options[name].is_null();
}

bool any_given(const Options& options, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(names, [&](std::string_view name) { return is_given(options, name); });
}

}  // namespace feedline
