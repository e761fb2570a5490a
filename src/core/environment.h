#pragma once

#include <cstdlib>
#include <optional>

#include "core/text.h"

namespace feedline {

/// None if the variable is not set, or not a number.
inline std::optional<int> integer_variable(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr ? parse_number<int>(trim(text)) : std::nullopt;
}

}  // namespace feedline
