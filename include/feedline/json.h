#pragma once

#include <feedline/export.h>
#include <feedline/op.h>

#include <string>

namespace feedline::json {

/// Returns an op that takes one value out of JSON, text or bytes. `path` has keys and positions
/// between dots or in brackets, as in "meta.boxes[0]"; one that starts with a slash is a JSON
/// Pointer. `shape` is that of a list. A value that is missing or does not fit is a DataError.
FEEDLINE_API OpPtr get(std::string path, DType dtype, const Shape& shape = {});

}  // namespace feedline::json
