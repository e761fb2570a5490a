#include "formats/parquet/values.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "formats/parquet/bit_packing.h"

namespace feedline::parquet {
namespace {

constexpr std::int64_t kJulianDayOf1970 = 2440588;
constexpr std::int64_t kNanosecondsPerDay = 86'400'000'000'000;

/// 0 for byte arrays.
std::size_t stored_width(const Leaf& leaf) {
  static constexpr auto kWidths = std::to_array<std::size_t>({1, 4, 8, 12, 4, 8, 0});
  const Physical physical = leaf.element.physical.value_or(Physical::byte_array);
  return physical == Physical::fixed_bytes ? leaf.element.fixed_length
                                           : kWidths.at(static_cast<std::size_t>(physical));
}

/// `write(nth, out)` fills the `width` bytes of each.
template <class Write>
Values make_fixed(std::size_t count, std::size_t width, const Write& write) {
  const Tensor memory = Tensor::empty(
      DType::uint8, {static_cast<std::int64_t>(count), static_cast<std::int64_t>(width)});
  char* out = reinterpret_cast<char*>(memory.data());
  for (std::size_t nth = 0; nth < count && width > 0; ++nth) write(nth, out + (nth * width));
  return {memory, as_text(memory.bytes()), count, width};
}

template <class Make>
Values make_numbers(std::size_t count, const Make& make) {
  return make_fixed(count, sizeof make(0), [&](std::size_t nth, char* out) {
    const auto value = make(nth);
    std::memcpy(out, &value, sizeof value);
  });
}

Values plain_byte_arrays(const Tensor& memory, std::string_view encoded, std::size_t count) {
  if (count > encoded.size() / Values::kPrefix) throw DataError("it ends too soon");
  Values values{memory, encoded, count};
  values.starts.resize(count + 1);
  Input in(encoded);
  for (std::size_t nth = 0; nth < count; ++nth) {
    in.sized();
    values.starts[nth + 1] = static_cast<std::uint32_t>(encoded.size() - in.rest().size());
  }
  return values;
}

/// Each value is the first `shared[nth]` bytes of the one before, and a suffix from `in`.
Values delta_byte_arrays(Input& in, const std::vector<std::int64_t>& shared) {
  const std::vector<std::int64_t> own = decode_deltas(in, shared.size());
  std::vector<std::uint32_t> starts = {0};
  std::uint64_t length = 0;
  std::uint64_t suffixes = 0;
  for (std::size_t nth = 0; nth < own.size(); ++nth) {
    if (static_cast<std::uint32_t>(shared[nth]) > length) throw DataError("a prefix is too long");
    suffixes += static_cast<std::uint32_t>(own[nth]);
    length = std::uint64_t{static_cast<std::uint32_t>(shared[nth])} +
             static_cast<std::uint32_t>(own[nth]);
    const std::uint64_t end = starts.back() + length + Values::kPrefix;
    if (suffixes > in.rest().size()) throw DataError("it ends too soon");
    if (end > UINT32_MAX) throw DataError("its values are larger than the limit of 4 GiB");
    starts.push_back(static_cast<std::uint32_t>(end));
  }
  const Tensor memory = Tensor::empty(DType::uint8, {starts.back()});
  char* const data = reinterpret_cast<char*>(memory.data());
  for (std::size_t nth = 0; nth < own.size(); ++nth) {
    char* const out = data + starts[nth] + Values::kPrefix;
    const auto prefix = static_cast<std::uint32_t>(shared[nth]);
    if (prefix > 0) std::memcpy(out, data + starts[nth - 1] + Values::kPrefix, prefix);
    std::ranges::copy(in.take(static_cast<std::uint32_t>(own[nth])), out + prefix);
  }
  return {memory, as_text(memory.bytes()), own.size(), 0, std::move(starts)};
}

Values booleans(Encoding encoding, Input& in, std::size_t count) {
  if (encoding == Encoding::plain) {
    const std::string_view bits = in.take((count + 7) / 8);
    return make_numbers(count,
                        [&](std::size_t nth) { return (bits[nth / 8] >> nth % 8 & 1) != 0; });
  }
  const Tensor memory = Tensor::empty(DType::uint8, {static_cast<std::int64_t>(count)});
  if (count > 0) decode_hybrid(in.sized(), 1, memory.span<std::uint8_t>());
  return {memory, as_text(memory.bytes()), count, 1};
}

Values stored_values(const Leaf& leaf, Encoding encoding, const Tensor& memory,
                     std::string_view encoded, std::size_t count) {
  using enum Encoding;
  Input in(encoded);
  const std::optional<Physical> physical = leaf.element.physical;
  const std::size_t width = stored_width(leaf);
  const bool is_integer = physical == Physical::int32 || physical == Physical::int64;
  if (physical == Physical::boolean && (encoding == plain || encoding == rle))
    return booleans(encoding, in, count);
  if (encoding == plain && physical == Physical::byte_array)
    return plain_byte_arrays(memory, encoded, count);
  if (encoding == plain) return {memory, in.take(count * width), count, width};
  if (encoding == delta_binary_packed && is_integer) {
    const std::vector<std::int64_t> wide = decode_deltas(in, count);
    return make_fixed(count, width,
                      [&](auto nth, char* out) { std::memcpy(out, &wide[nth], width); });
  }
  if (encoding == delta_length_byte_array && physical == Physical::byte_array)
    return delta_byte_arrays(in, std::vector<std::int64_t>(count));
  if (encoding == delta_byte_array && physical == Physical::byte_array)
    return delta_byte_arrays(in, decode_deltas(in, count));
  if (encoding == delta_byte_array && physical == Physical::fixed_bytes) {
    const Values strings = delta_byte_arrays(in, decode_deltas(in, count));
    return make_fixed(count, width, [&](std::size_t nth, char* out) {
      if (strings[nth].size() != width) throw DataError("a value has the wrong length");
      strings[nth].copy(out, width);
    });
  }
  if (encoding == byte_stream_split && width > 0 && physical != Physical::boolean) {
    const std::string_view streams = in.take(count * width);
    return make_fixed(count, width, [&](std::size_t nth, char* out) {
      for (std::size_t byte = 0; byte < width; ++byte) out[byte] = streams[(byte * count) + nth];
    });
  }
  fail<DataError>("its encoding, number {}, is unknown for its type", static_cast<int>(encoding));
}

std::int64_t int96_nanoseconds(std::string_view value) {
  const __int128_t days = load<std::int32_t>(value, 8) - kJulianDayOf1970;
  const __int128_t nanoseconds = (days * kNanosecondsPerDay) + load<std::int64_t>(value);
  if (nanoseconds != static_cast<std::int64_t>(nanoseconds))
    throw DataError("a time lies outside the years 1678 to 2262, which int64 nanoseconds span");
  return static_cast<std::int64_t>(nanoseconds);
}

}  // namespace

Values decode_values(const Leaf& leaf, Encoding encoding, const Tensor& memory,
                     std::string_view encoded, std::size_t count) {
  Values stored = stored_values(leaf, encoding, memory, encoded, count);
  const std::optional<Physical> physical = leaf.element.physical;
  if (leaf.element.logical == Logical::decimal) {
    const bool is_little_endian = physical == Physical::int32 || physical == Physical::int64;
    return make_numbers(count, [&](std::size_t nth) {
      std::string digits(stored[nth]);
      if (is_little_endian) std::ranges::reverse(digits);
      return table::decimal_value(digits, leaf.element.scale);
    });
  }
  if (physical == Physical::int96)
    return make_numbers(count, [&](std::size_t nth) { return int96_nanoseconds(stored[nth]); });
  const std::size_t width = item_size(leaf.dtype);
  if (width == 0 || width == stored.width) return stored;
  // Dates are widened from 32 bits, and small integers narrowed.
  return make_fixed(count, width, [&](std::size_t nth, char* out) {
    const std::int64_t value = load<std::int32_t>(stored[nth]);
    std::memcpy(out, &value, width);
  });
}

Values gather(const Values& dictionary, std::span<const std::uint32_t> indices) {
  const auto of_type = [&]<class T>(T /*type*/) {
    return make_numbers(indices.size(), [&](std::size_t nth) {
      return load<T>(dictionary.data, indices[nth] * sizeof(T));
    });
  };
  if (dictionary.width == 8) return of_type(std::uint64_t{});
  if (dictionary.width == 4) return of_type(std::uint32_t{});
  return dictionary.width == 2 ? of_type(std::uint16_t{}) : of_type(std::uint8_t{});
}

}  // namespace feedline::parquet
