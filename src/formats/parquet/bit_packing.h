#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "formats/parquet/input.h"

// Parquet's encodings of integers. Damage is a DataError.

namespace feedline::parquet {

/// Fills `out` from runs that are each a repeated value or bit-packed. `T` has 8 or 32 bits.
template <class T>
void decode_hybrid(std::string_view bytes, int width, std::span<T> out);

/// The deprecated BIT_PACKED, whose highest bit comes first.
void decode_old_bit_packed(Input& in, int width, std::span<std::uint8_t> out);

/// DELTA_BINARY_PACKED. The values of a narrower type are the low bits of the results.
std::vector<std::int64_t> decode_deltas(Input& in, std::size_t count);

}  // namespace feedline::parquet
