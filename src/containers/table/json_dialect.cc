#include "containers/table/json_dialect.h"

#include <algorithm>
#include <cstdint>

#include "core/text.h"

namespace feedline::table {
namespace {

constexpr std::size_t kEscapeBytes = 6;

/// Whether it starts with an escape whose first two digits are D and one of `digits`.
bool starts_with_surrogate(std::string_view text, std::string_view digits) {
  return text.size() >= kEscapeBytes && (text.starts_with("\\ud") || text.starts_with("\\uD")) &&
         digits.find(text[3]) != std::string_view::npos;
}

/// Copies the string whose opening quote starts `text`, and returns what follows it.
std::string_view copy_string(std::string_view text, std::string& out) {
  out += '"';
  text.remove_prefix(1);
  while (!text.empty() && text[0] != '"') {
    const bool is_high = starts_with_surrogate(text, "89abAB");
    std::size_t length = text[0] == '\\' ? 2 : 1;
    if (is_high && starts_with_surrogate(text.substr(kEscapeBytes), "cdefCDEF")) {
      length = 2 * kEscapeBytes;
    } else if (is_high || starts_with_surrogate(text, "cdefCDEF")) {
      out += "\\ufffd";
      text.remove_prefix(kEscapeBytes);
      continue;
    }
    out += text.substr(0, length);
    text.remove_prefix(std::min(length, text.size()));
  }
  out += text.substr(0, 1);
  return text.substr(text.empty() ? 0 : 1);
}

bool needs_mark(std::string_view token) {
  if (token == "NaN" || token == "Infinity" || token == "-Infinity") return true;
  const std::string_view digits = token.substr(token.starts_with('-') ? 1 : 0);
  return !digits.empty() && digits[0] != '0' &&
         digits.find_first_not_of("0123456789") == std::string_view::npos &&
         !parse_number<std::int64_t>(token) && !parse_number<std::uint64_t>(token);
}

}  // namespace

std::string to_strict_json(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    if (text[0] == '"') {
      text = copy_string(text, out);
      continue;
    }
    const std::string_view token =
        text.substr(0, std::max<std::size_t>(text.find_first_of("\"{}[],: \t\r\n"), 1));
    if (needs_mark(token)) {
      out.append("\"").append(kTokenMark).append(token).append("\"");
    } else {
      out += token;
    }
    text.remove_prefix(token.size());
  }
  return out;
}

}  // namespace feedline::table
