#pragma once

#include <feedline/tensor.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "storage/compression/block.h"

// Codecs go by their numbers in parquet.thrift.

namespace feedline::parquet {

bool is_known_codec(std::int64_t codec);
std::string codec_name(std::int64_t codec);
/// `codec` is a known one.
storage::Codec block_codec(std::int64_t codec);

/// uint8. A size that the bytes cannot hold is a DataError before memory is taken.
Tensor decompress_page(std::int64_t codec, std::string_view stored, std::int64_t plain_bytes);

}  // namespace feedline::parquet
