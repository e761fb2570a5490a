#pragma once

#include <string_view>

#include "containers/array/array.h"
#include "formats/hdf5/datatype.h"
#include "formats/hdf5/object.h"

namespace feedline::hdf5 {

arrays::ArrayPtr open_dataset(const Object& dataset);

/// For elements that lie in an object's header, as `bytes` do.
arrays::ArrayPtr array_of_bytes(const Object& object, const Datatype& type, const Shape& shape,
                                std::string_view bytes);

}  // namespace feedline::hdf5
