#pragma once

#include <feedline/value.h>

#include "formats/hdf5/object.h"

namespace feedline::hdf5 {

/// Those of an object's attributes that are real numbers or text, by name.
Value::Map read_attributes(const Object& object);

}  // namespace feedline::hdf5
