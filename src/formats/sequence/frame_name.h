#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace feedline {

/// The stem of a frame's file, taken apart into words and numbers.
struct FrameName {
  struct Number {
    long double value;
    /// It follows a word such as "video" or "cam".
    bool names_source;
  };

  explicit FrameName(std::string_view stem);

  /// The stem with a 0 for each number.
  std::string pattern;
  /// A decimal fraction is part of its number, and a date with its time is one number, in seconds.
  std::vector<Number> numbers;
};

/// A text that sorts as the stem does when its numbers count by value: 2 comes before 10.
std::string natural_order(std::string_view stem);

}  // namespace feedline
