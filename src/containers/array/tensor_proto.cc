#include "containers/array/tensor_proto.h"

#include <algorithm>
#include <array>

#include "containers/protobuf.h"
#include "core/strided.h"

namespace feedline::media {
namespace {

DType dtype_of_tensorflow(std::int64_t number) {
  using enum DType;
  static constexpr auto kTypes = std::to_array<std::pair<int, DType>>({{1, float32},
                                                                       {2, float64},
                                                                       {3, int32},
                                                                       {4, uint8},
                                                                       {5, int16},
                                                                       {6, int8},
                                                                       {8, complex64},
                                                                       {9, int64},
                                                                       {10, boolean},
                                                                       {14, bfloat16},
                                                                       {17, uint16},
                                                                       {18, complex128},
                                                                       {19, float16},
                                                                       {22, uint32},
                                                                       {23, uint64}});
  const auto* found = std::ranges::find(kTypes, number, &std::pair<int, DType>::first);
  if (found == kTypes.end())
    fail<DataError>("it is no TensorProto of numbers: its data type is {}", number);
  return found->second;
}

struct TensorMessage {
  bool take(protobuf::Reader& field) {
    switch (field.tag()) {
      case 1: type = protobuf::take_integer(field); return true;
      case 2: take_shape(protobuf::take_bytes(field)); return true;
      case 4: content = protobuf::take_bytes(field); return true;
      case 5:
      case 9: protobuf::take_repeated(field, floats); return true;
      case 6:
      case 12: protobuf::take_repeated(field, doubles); return true;
      case 7:
      case 10:
      case 11:
      case 13:
      case 16:
      case 17: protobuf::take_repeated(field, integers); return true;
      default: return false;
    }
  }

  void take_shape(std::string_view message) {
    protobuf::for_each_bytes(message, 2, [&](std::string_view dimension) {
      std::int64_t extent = 0;
      protobuf::for_each_field(dimension, [&](protobuf::Reader& field) {
        if (field.tag() == 1) extent = protobuf::take_integer(field);
        return field.tag() == 1;
      });
      if (extent < 0 || shape.rank() == Shape::kMaxRank)
        fail<DataError>("its shape is not known, or has more than {} axes", Shape::kMaxRank);
      shape.push_back(extent);
    });
  }

  /// The bytes of the values that are listed one by one. A 16-bit float is listed as its bits.
  std::string listed(DType dtype) const {
    using enum DType;
    if (dtype == float32 || dtype == complex64)
      return std::string(as_text(std::as_bytes(std::span(floats))));
    if (dtype == float64 || dtype == complex128)
      return std::string(as_text(std::as_bytes(std::span(doubles))));
    std::string packed;
    for (const std::int64_t& value : integers)
      packed.append(reinterpret_cast<const char*>(&value), item_size(dtype));
    return packed;
  }

  std::int64_t type = 0;
  Shape shape;
  std::string_view content;
  std::vector<float> floats;
  std::vector<double> doubles;
  std::vector<std::int64_t> integers;
};

}  // namespace

Tensor parse_tensor_proto(std::string_view message) {
  TensorMessage parts;
  protobuf::for_each_field(message, [&](protobuf::Reader& field) { return parts.take(field); });
  const DType dtype = dtype_of_tensorflow(parts.type);
  const std::size_t item = item_size(dtype);
  const std::string listed = parts.listed(dtype);
  const std::span given = std::as_bytes(std::span(parts.content.empty() ? listed : parts.content));
  const auto count = static_cast<std::int64_t>(given.size() / item);
  if (given.size() % item != 0 || count > parts.shape.elements() ||
      (!parts.content.empty() && count != parts.shape.elements())) {
    fail<DataError>("it has {} bytes for {} {}", given.size(), to_string(dtype),
                    to_string(parts.shape));
  }
  Tensor result = Tensor::empty(dtype, parts.shape);
  std::ranges::copy(given, result.data());
  // A list that ends early goes on with its last value, or with zeros.
  constexpr std::array<std::byte, 16> kZero{};
  fill_with(result.bytes().subspan(given.size()),
            count > 0 ? given.last(item) : std::span(kZero).first(item));
  if (dtype == DType::boolean) {
    for (std::byte& flag : result.bytes()) flag = std::byte{flag != std::byte{0}};
  }
  return result;
}

}  // namespace feedline::media
