#pragma once

#include <string>
#include <string_view>

namespace feedline::table {

/// Two code points that are no characters, and so start no real text.
inline constexpr std::string_view kTokenMark = "\xEF\xBF\xBF\xEF\xB7\x90";

/// Rewrites what Python writes and strict JSON lacks. NaN, Infinity and integers that no 64 bits
/// hold become strings behind `kTokenMark`. Half of a surrogate pair becomes U+FFFD.
std::string to_strict_json(std::string_view text);

}  // namespace feedline::table
