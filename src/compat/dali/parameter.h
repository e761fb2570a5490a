#pragma once

#include <feedline/value.h>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace feedline::compat::dali {

/// The declaration of one keyword of an operator.
struct Parameter {
  /// A list also takes a single number.
  enum class Kind : std::uint8_t { flag, integer, number, integers, numbers, word, dtype };

  std::string name;
  Kind kind;
  Value default_value{};
  bool is_per_sample = false;
  bool is_required = false;
  bool has_effect = true;

  /// It may be a node.
  Parameter per_sample() && {
    is_per_sample = true;
    return std::move(*this);
  }
  Parameter required() && {
    is_required = true;
    return std::move(*this);
  }
  /// It only tunes DALI, so its type is checked and nothing more.
  Parameter tuning() && {
    has_effect = false;
    return std::move(*this);
  }
};

using Parameters = std::vector<Parameter>;

Parameter flag(const char* name, bool default_value = false);
Parameter integer(const char* name, const Value& default_value = {});
Parameter number(const char* name, const Value& default_value = {});
Parameter integers(const char* name, const std::vector<int>& default_value = {});
Parameter numbers(const char* name, const std::vector<double>& default_value = {});
Parameter word(const char* name, const char* default_value = "");
/// The keyword "dtype".
Parameter output_type(const Value& default_value = {});

Parameters operator+(Parameters first, const Parameters& second);

}  // namespace feedline::compat::dali
