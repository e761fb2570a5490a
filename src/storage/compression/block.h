#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace feedline::storage {

/// The codecs of blocks whose plain size is known beforehand, such as pages and chunks.
enum class Codec : std::uint8_t { none, gzip, zlib, zstd, snappy, lz4_block, lz4_frame, brotli };

/// Fills exactly `out`. Damage, or another length, is a DataError.
void decompress(Codec codec, std::string_view compressed, std::span<std::byte> out);

/// The most that so many bytes can hold, so that a false length is refused before memory is taken.
std::int64_t largest_plain_size(Codec codec, std::int64_t compressed_bytes);

}  // namespace feedline::storage
