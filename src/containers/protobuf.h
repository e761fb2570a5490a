#pragma once

#include <protozero/pbf_reader.hpp>
#include <string_view>
#include <vector>

#include "core/bytes.h"
#include "core/error.h"

// Protobuf's wire format, with damage as a DataError.

namespace feedline::protobuf {

using Reader = protozero::pbf_reader;
using Wire = protozero::pbf_wire_type;

/// Calls `visit(reader)` at each field. It consumes the field and returns true, or has it skipped.
template <class Visit>
void for_each_field(std::string_view message, const Visit& visit) {
  try {
    for (Reader reader(message.data(), message.size()); reader.next();) {
      if (!visit(reader)) reader.skip();
    }
  } catch (const protozero::exception& error) {
    fail<DataError>("it is not valid protobuf ({})", error.what());
  }
}

inline std::string_view take_bytes(Reader& reader) {
  if (reader.wire_type() != Wire::length_delimited)
    fail<DataError>("protobuf field {} has the wrong type", reader.tag());
  const protozero::data_view view = reader.get_view();
  return {view.data(), view.size()};
}

inline std::int64_t take_integer(Reader& reader) {
  if (reader.wire_type() != Wire::varint)
    fail<DataError>("protobuf field {} has the wrong type", reader.tag());
  return reader.get_int64();
}

/// Calls `visit(bytes)` for each field numbered `tag`.
template <class Visit>
void for_each_bytes(std::string_view message, unsigned tag, const Visit& visit) {
  for_each_field(message, [&](Reader& reader) {
    if (reader.tag() != tag) return false;
    visit(take_bytes(reader));
    return true;
  });
}

/// Appends the values of a repeated field, packed or not: varints if T is an integer.
template <class T>
void take_repeated(Reader& reader, std::vector<T>& values) {
  if constexpr (std::is_integral_v<T>) {
    if (reader.wire_type() != Wire::length_delimited) return values.push_back(take_integer(reader));
    for (const std::int64_t value : reader.get_packed_int64()) values.push_back(value);
  } else {
    if (sizeof(T) == 4 && reader.wire_type() == Wire::fixed32)
      return values.push_back(reader.get_float());
    if (sizeof(T) == 8 && reader.wire_type() == Wire::fixed64)
      return values.push_back(reader.get_double());
    const std::string_view packed = take_bytes(reader);
    if (packed.size() % sizeof(T) != 0)
      fail<DataError>("a packed list of floats has {} bytes", packed.size());
    const std::size_t before = values.size();
    values.resize(before + (packed.size() / sizeof(T)));
    if (!packed.empty()) std::memcpy(&values[before], packed.data(), packed.size());
  }
}

}  // namespace feedline::protobuf
