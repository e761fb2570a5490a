#include "formats/sequence/frame_name.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <optional>

#include "core/text.h"

namespace feedline {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kSeparators = "-_.: T";
/// Seconds since 1970 have at least this many.
constexpr std::size_t kTimestampDigits = 10;

std::string_view take_until(std::string_view& text, std::size_t end) {
  const std::string_view taken = text.substr(0, end);
  text.remove_prefix(taken.size());
  return taken;
}

std::string_view take_word(std::string_view& text) {
  return take_until(text, text.find_first_of(kDigits));
}

std::string_view take_digits(std::string_view& text) {
  return take_until(text, text.find_first_not_of(kDigits));
}

long double value_of(std::string_view digits) {
  long double value = 0;
  for (const char digit : digits) value = (value * 10) + (digit - '0');
  return value;
}

/// As in 20240131_235959 or 2024-01-31T23-59-59. Takes nothing if there is none.
std::optional<long double> take_date_and_time(std::string_view& text) {
  constexpr std::array<std::pair<int, int>, 6> kRanges = {
      {{1970, 2099}, {1, 12}, {1, 31}, {0, 23}, {0, 59}, {0, 60}}};
  std::string_view rest = text;
  std::array<int, kRanges.size()> parts{};
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) take_until(rest, rest.find_first_not_of(kSeparators));
    const std::size_t width = i == 0 ? 4 : 2;
    const std::string_view digits = take_until(rest, width);
    parts[i] = digits.size() == width ? parse_number<int>(digits).value_or(-1) : -1;
    if (parts[i] < kRanges[i].first || parts[i] > kRanges[i].second) return std::nullopt;
  }
  text = rest;
  using namespace std::chrono;
  const sys_days day = year(parts[0]) / parts[1] / parts[2];
  return (day.time_since_epoch() + hours(parts[3]) + minutes(parts[4]) + seconds(parts[5])).count();
}

/// What follows a point, or the milliseconds, microseconds or nanoseconds that follow a time.
long double take_fraction(std::string_view& text, bool follows_time, bool follows_letter) {
  std::string_view rest = text;
  const std::string_view mark = take_word(rest);
  const std::string_view digits = take_digits(rest);
  const bool is_decimal = mark == "." && (follows_time || !follows_letter);
  const bool is_subsecond =
      follows_time && (mark.empty() || (mark.size() == 1 && digits.size() % 3 == 0));
  if (digits.empty() || !(is_decimal || is_subsecond)) return 0;
  text = rest;
  return value_of(digits) / std::pow(10.0L, digits.size());
}

bool names_source(std::string_view word) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"video", "vid", "v", "clip", "seq", "sequence", "scene", "shot", "take", "run", "episode",
       "ep", "camera", "cam", "c", "view", "channel", "ch"});
  word = word.substr(0, word.find_last_not_of(kSeparators) + 1);
  const std::string last = to_lower(word.substr(word.find_last_of("-_. ") + 1));
  return std::ranges::find(kWords, last) != kWords.end();
}

}  // namespace

FrameName::FrameName(std::string_view stem) {
  while (true) {
    const std::string_view word = take_word(stem);
    pattern.append(word);
    if (stem.empty()) break;
    const std::optional<long double> time = take_date_and_time(stem);
    const std::string_view digits = time ? "" : take_digits(stem);
    const bool follows_letter =
        !word.empty() && std::isalpha(static_cast<unsigned char>(word.back())) != 0;
    const bool is_time = time || (digits.size() == kTimestampDigits && digits[0] != '0');
    const long double fraction = take_fraction(stem, is_time, follows_letter);
    numbers.push_back({time.value_or(value_of(digits)) + fraction, names_source(word)});
    pattern += '0';
  }
}

std::string natural_order(std::string_view stem) {
  std::string order;
  while (true) {
    order.append(take_word(stem));
    std::string_view number = take_digits(stem);
    if (number.empty()) return order;
    take_until(number, number.find_first_not_of('0'));
    order.append({'0', static_cast<char>(number.size())}).append(number);
  }
}

}  // namespace feedline
