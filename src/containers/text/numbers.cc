#include "containers/text/numbers.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "core/text.h"

namespace feedline {

bool is_missing(std::string_view cell) {
  // Those that pandas.read_csv knows.
  static constexpr auto kSpellings = std::to_array<std::string_view>(
      {"", "NA", "NaN", "nan", "#N/A", "N/A", "n/a", "NULL", "null", "None", "<NA>", "#NA",
       "#N/A N/A", "-NaN", "-nan", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"});
  return std::ranges::find(kSpellings, cell) != kSpellings.end();
}

std::optional<double> parse_real(std::string_view cell, char decimal) {
  if (decimal == '.') return parse_number<double>(cell);
  if (cell.find('.') != std::string_view::npos) return std::nullopt;
  std::string with_point(cell);
  std::ranges::replace(with_point, decimal, '.');
  return parse_number<double>(with_point);
}

std::optional<std::int64_t> parse_integer(std::string_view cell, char decimal) {
  const std::size_t mark = cell.find(decimal);
  if (mark == std::string_view::npos ||
      cell.find_first_not_of('0', mark + 1) == std::string::npos) {
    if (const auto integer = parse_number<std::int64_t>(cell.substr(0, mark))) return integer;
  }
  // Past 2^53 a double no longer tells which integer was written.
  const std::optional<double> real = parse_real(cell, decimal);
  if (!real || *real != std::trunc(*real) || std::abs(*real) >= 0x1p53) return std::nullopt;
  return static_cast<std::int64_t>(*real);
}

std::optional<float> parse_float(std::string_view cell) {
  const std::optional<double> real = parse_real(cell);
  return real ? std::optional(static_cast<float>(*real)) : std::nullopt;
}

}  // namespace feedline
