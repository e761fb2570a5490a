#include "formats/parquet/bit_packing.h"

#include <algorithm>
#include <cstring>

namespace feedline::parquet {
namespace {

/// The nth value of `width` bits, lowest first. Bits past the end are 0.
std::uint64_t packed_value(std::string_view bytes, std::size_t nth, int width) {
  const std::size_t bit = nth * width;
  const std::size_t at = bit / 8;
  const std::uint64_t mask = width == 64 ? UINT64_MAX : (std::uint64_t{1} << width) - 1;
  if (width <= 56 && at + 8 <= bytes.size())
    return load<std::uint64_t>(bytes, at) >> bit % 8 & mask;
  __uint128_t wide = 0;
  std::memcpy(&wide, bytes.data() + at, std::min(sizeof wide, bytes.size() - at));
  return static_cast<std::uint64_t>(wide >> bit % 8) & mask;
}

std::size_t bytes_for_bits(std::size_t count, int width) { return ((count * width) + 7) / 8; }

}  // namespace

template <class T>
void decode_hybrid(std::string_view bytes, int width, std::span<T> out) {
  if (width > int{8 * sizeof(T)}) fail<DataError>("its values are said to have {} bits", width);
  for (Input in(bytes); !out.empty();) {
    const std::uint64_t header = in.varint();
    const std::uint64_t length = std::min<std::uint64_t>(header >> 1, out.size());
    const bool is_packed = (header & 1) != 0;
    const std::span run = out.first(is_packed ? std::min(8 * length, out.size()) : length);
    // The last run may lack its padding.
    const std::string_view packed = in.take(bytes_for_bits(is_packed ? run.size() : 1, width));
    if (is_packed) {
      for (std::size_t nth = 0; nth < run.size(); ++nth)
        run[nth] = static_cast<T>(packed_value(packed, nth, width));
    } else {
      std::ranges::fill(run, static_cast<T>(packed_value(packed, 0, width)));
    }
    out = out.subspan(run.size());
  }
}

template void decode_hybrid(std::string_view, int, std::span<std::uint8_t>);
template void decode_hybrid(std::string_view, int, std::span<std::uint32_t>);

void decode_old_bit_packed(Input& in, int width, std::span<std::uint8_t> out) {
  const std::string_view packed = in.take(bytes_for_bits(out.size(), width));
  for (std::size_t bit = 0; bit < out.size() * width; ++bit) {
    std::uint8_t& value = out[bit / width];
    value = value << 1 | (static_cast<std::uint8_t>(packed[bit / 8]) >> (7 - (bit % 8)) & 1);
  }
}

std::vector<std::int64_t> decode_deltas(Input& in, std::size_t count) {
  if (count == 0 && in.rest().empty()) return {};
  const std::uint64_t block_size = in.varint();
  const std::uint64_t miniblocks = in.varint();
  const std::uint64_t stated = in.varint();
  if (block_size > INT32_MAX || miniblocks == 0 || block_size < miniblocks ||
      block_size / miniblocks % 8 != 0 || stated != count)
    throw DataError("the header of its deltas is damaged");

  const std::size_t per_miniblock = block_size / miniblocks;
  // Unsigned, since the sums are meant to wrap.
  auto value = static_cast<std::uint64_t>(in.zigzag());
  std::vector<std::int64_t> values;
  if (count > 0) values.push_back(static_cast<std::int64_t>(value));
  while (values.size() < count) {
    const auto smallest = static_cast<std::uint64_t>(in.zigzag());
    for (const char width_byte : in.take(miniblocks)) {
      const std::size_t wanted = std::min(per_miniblock, count - values.size());
      if (wanted == 0) break;
      const int width = static_cast<std::uint8_t>(width_byte);
      if (width > 64) fail<DataError>("its deltas are said to have {} bits", width);
      const std::string_view packed = in.take(
          std::clamp(in.rest().size(), bytes_for_bits(wanted, width), per_miniblock * width / 8));
      for (std::size_t nth = 0; nth < wanted; ++nth)
        values.push_back(
            static_cast<std::int64_t>(value += smallest + packed_value(packed, nth, width)));
    }
  }
  return values;
}

}  // namespace feedline::parquet
