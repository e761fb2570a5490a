#pragma once

#include <feedline/tensor.h>

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/bytes.h"
#include "formats/parquet/schema.h"

namespace feedline::parquet {

enum class Encoding : std::uint8_t {
  plain = 0,
  plain_dictionary = 2,
  rle = 3,
  bit_packed = 4,
  delta_binary_packed = 5,
  delta_length_byte_array = 6,
  delta_byte_array = 7,
  rle_dictionary = 8,
  byte_stream_split = 9,
};

/// The values of a page that are not null, in the type of their leaf.
struct Values {
  /// The bytes of a length.
  static constexpr std::uint32_t kPrefix = 4;

  /// Where `data` lies.
  Tensor memory{};
  std::string_view data{};
  std::size_t count = 0;
  /// Of values that are equally long. For others it is 0, each lies behind its length, and
  /// `starts` has the place of each length and of the end.
  std::size_t width = 0;
  std::vector<std::uint32_t> starts{};

  std::string_view operator[](std::size_t nth) const {
    if (starts.empty()) return data.substr(nth * width, width);
    return data.substr(starts[nth] + kPrefix, starts[nth + 1] - starts[nth] - kPrefix);
  }
  std::int64_t bytes() const {
    return std::ssize(memory.bytes()) + std::ssize(std::as_bytes(std::span(starts)));
  }
};

/// Decodes `count` values that are not dictionary-encoded. `encoded` lies within `memory`.
Values decode_values(const Leaf& leaf, Encoding encoding, const Tensor& memory,
                     std::string_view encoded, std::size_t count);

/// The values of `dictionary` at `indices`, which are in range. All are numbers.
Values gather(const Values& dictionary, std::span<const std::uint32_t> indices);

}  // namespace feedline::parquet
