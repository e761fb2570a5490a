#pragma once

#include <feedline/value.h>

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "core/error.h"
#include "formats/zarr/store.h"

// The JSON in which a Zarr describes itself.

namespace feedline::zarr {

/// None if there is no such object. What Python writes as NaN or Infinity, and integers past int64,
/// come as text.
std::optional<Value> read_document(const Store& store, const std::string& key);

/// What lies at a path of names in nested maps. Null if nothing does.
const Value& part_of(const Value& document, std::initializer_list<std::string_view> names);

/// Runs `work`, to which a value of the wrong kind is a DataError in the object `key`.
template <class Work>
auto interpreting(const std::string& key, const Work& work) {
  try {
    return work();
  } catch (const OptionError& error) {
    fail<DataError>("{}: {}", key, error.what());
  }
}

}  // namespace feedline::zarr
