#pragma once

#include <feedline/value.h>

#include <string>
#include <string_view>

namespace feedline::hub {

/// The YAML at the top of a README. Null if there is none.
Value parse_card(std::string_view readme);

/// The features that a card gives for a configuration, in the form that files hold them. Null if it
/// gives none.
Value card_features(const Value& card, const std::string& config);

/// The items of a list, or else the one value. Empty for null.
Value::List as_list(const Value& value);

}  // namespace feedline::hub
