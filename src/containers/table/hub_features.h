#pragma once

#include <feedline/value.h>

#include <string_view>

#include "containers/table/type.h"

namespace feedline::table {

/// Adds what Hugging Face's features say to the types of a table: files, classes and fixed lengths.
/// A feature that does not fit the stored type is passed over.
void apply_hub_features(const Value& features, Type& table);

/// The features in the JSON that a file holds under the key "huggingface". Null if there are none.
Value parse_hub_features(std::string_view json);

/// The member of a map. Null if there is none, or `value` is no map.
const Value& member_of(const Value& value, std::string_view key);

}  // namespace feedline::table
