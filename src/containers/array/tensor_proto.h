#pragma once

#include <feedline/tensor.h>

#include <string_view>

namespace feedline::media {

/// The numbers in one of TensorFlow's TensorProto messages. Anything else is a DataError.
Tensor parse_tensor_proto(std::string_view message);

}  // namespace feedline::media
