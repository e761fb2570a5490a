#pragma once

#include <feedline/shape.h>

#include <cstdint>
#include <optional>

#include "containers/array/strings.h"
#include "formats/hdf5/cursor.h"

namespace feedline::hdf5 {

/// The type of a dataset's or an attribute's elements.
struct Datatype {
  enum class Kind : std::uint8_t { number, padded_string, heap_reference };

  Kind kind = Kind::number;
  /// Of one element.
  std::int64_t bytes = 0;
  /// Of a number, or of the items that a reference leads to, which may be text.
  DType dtype = DType::uint8;
  bool big_endian = false;
  /// Where an element is itself an array of numbers.
  Shape axes{};
  arrays::Padding padding = arrays::Padding::none;
};

/// A type that no field can hold is a DataError that names it.
Datatype parse_datatype(Cursor& body);

struct Dataspace {
  Shape shape;
  /// How far it may grow. An extent is kUndefined if there is no end to that.
  Shape limits;
};

/// One without any element has the shape (0,).
Dataspace parse_dataspace(Cursor body);

}  // namespace feedline::hdf5
