#include "containers/chunked/filters.h"

#include <algorithm>
#include <cstring>

#include "core/bytes.h"
#include "core/error.h"
#include "storage/compression/inflate.h"

namespace feedline::arrays {
namespace {

constexpr std::size_t kMostFilters = 32;
constexpr std::int64_t kChecksumBytes = 4;

class SameSizeFilter : public Filter {
 public:
  std::optional<std::int64_t> added_bytes() const final { return 0; }
  void decode(std::string_view encoded, std::span<std::byte> plain) const final {
    require_plain_size(std::ssize(encoded), plain);
    restore(as_bytes(encoded), plain);
  }

 private:
  virtual void restore(std::span<const std::byte> encoded, std::span<std::byte> plain) const = 0;
};

/// With a known width, the compiler turns it into vector instructions.
template <class Width>
void interleave(const std::byte* __restrict planes, std::size_t count, Width width,
                std::byte* __restrict out) {
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t plane = 0; plane < width; ++plane)
      out[(i * width) + plane] = planes[(plane * count) + i];
  }
}

class ShuffleFilter final : public SameSizeFilter {
 public:
  explicit ShuffleFilter(std::size_t item_bytes) : width_(std::max<std::size_t>(item_bytes, 1)) {}

 private:
  template <std::size_t kWidth>
  using Width = std::integral_constant<std::size_t, kWidth>;

  void restore(std::span<const std::byte> encoded, std::span<std::byte> plain) const override {
    const std::size_t count = width_ > 1 ? plain.size() / width_ : 0;
    switch (width_) {
      case 2: interleave(encoded.data(), count, Width<2>(), plain.data()); break;
      case 4: interleave(encoded.data(), count, Width<4>(), plain.data()); break;
      case 8: interleave(encoded.data(), count, Width<8>(), plain.data()); break;
      default: interleave(encoded.data(), count, width_, plain.data());
    }
    std::ranges::copy(encoded.subspan(count * width_), plain.data() + (count * width_));
  }

  std::size_t width_;
};

template <class T>
void accumulate(std::span<std::byte> numbers) {
  for (std::size_t at = sizeof(T); at < numbers.size(); at += sizeof(T)) {
    const T sum = load<T>(as_text(numbers), at - sizeof(T)) + load<T>(as_text(numbers), at);
    std::memcpy(&numbers[at], &sum, sizeof sum);
  }
}

class DeltaFilter final : public SameSizeFilter {
 public:
  explicit DeltaFilter(const media::StoredArray& numbers) : numbers_(numbers) {
    const DType dtype = numbers.dtype;
    if (dtype == DType::boolean || dtype == DType::float16 || dtype > DType::float64)
      fail<DataError>("the codec 'delta' is not supported for {}", to_string(dtype));
  }

 private:
  void restore(std::span<const std::byte> encoded, std::span<std::byte> plain) const override {
    const std::size_t width = item_size(numbers_.dtype);
    if (plain.size() % width != 0) fail<DataError>("its deltas are no whole numbers");
    std::ranges::copy(encoded, plain.begin());
    media::make_native(numbers_, plain);
    if (numbers_.dtype == DType::float32) {
      accumulate<float>(plain);
    } else if (numbers_.dtype == DType::float64) {
      accumulate<double>(plain);
    } else {
      (width == 1   ? accumulate<std::uint8_t>
       : width == 2 ? accumulate<std::uint16_t>
       : width == 4 ? accumulate<std::uint32_t>
                    : accumulate<std::uint64_t>)(plain);
    }
    media::make_native(numbers_, plain);  // Back to the stored byte order.
  }

  media::StoredArray numbers_;
};

/// Over big-endian words, with HDF5's way of folding: a sum that is not 0 never becomes 0.
std::uint32_t fletcher32(std::string_view bytes) {
  constexpr std::size_t kBytesPerFold = 1 << 16;
  const auto fold = [](std::uint64_t sum) { return sum == 0 ? 0 : ((sum - 1) % 0xFFFF) + 1; };
  std::uint64_t low = 0;
  std::uint64_t high = 0;
  for (; !bytes.empty(); bytes.remove_prefix(std::min(bytes.size(), kBytesPerFold))) {
    const std::string_view run = bytes.substr(0, kBytesPerFold);
    for (std::size_t at = 0; at + 1 < run.size(); at += 2)
      high += low += __builtin_bswap16(load<std::uint16_t>(run, at));
    if (run.size() % 2 == 1) high += low += static_cast<std::uint8_t>(run.back()) << 8;
    low = fold(low);
    high = fold(high);
  }
  return (high << 16) | low;
}

class ChecksumFilter final : public Filter {
 public:
  explicit ChecksumFilter(std::uint32_t (*sum)(std::string_view)) : sum_(sum) {}

  std::optional<std::int64_t> added_bytes() const override { return kChecksumBytes; }
  void decode(std::string_view encoded, std::span<std::byte> plain) const override {
    require_plain_size(std::ssize(encoded) - kChecksumBytes, plain);
    const std::string_view data = encoded.substr(0, plain.size());
    if (sum_(data) != load<std::uint32_t>(encoded, data.size()))
      fail<DataError>("its checksum does not match");
    std::ranges::copy(as_bytes(data), plain.begin());
  }

 private:
  std::uint32_t (*sum_)(std::string_view);
};

bool is_skipped(const EncodedChunk& chunk, std::size_t filter) {
  return ((chunk.skipped >> filter) & 1) != 0;
}

std::optional<std::int64_t> grown(std::optional<std::int64_t> size, const Filter& filter) {
  const std::optional<std::int64_t> added = filter.added_bytes();
  return size && added ? std::optional(*size + *added) : std::nullopt;
}

}  // namespace

std::int64_t Filter::plain_size(std::string_view encoded) const {
  if (!added_bytes()) fail<DataError>("its codecs do not tell its size");
  return std::max<std::int64_t>(std::ssize(encoded) - added_bytes().value_or(0), 0);
}

void require_plain_size(std::int64_t found, std::span<const std::byte> plain) {
  if (found != std::ssize(plain))
    fail<DataError>("it holds {} bytes, and should hold {}", found, plain.size());
}

void FilterChain::push_back(FilterPtr filter) {
  if (filters_.size() == kMostFilters) fail<DataError>("it has more than {} codecs", kMostFilters);
  filters_.push_back(std::move(filter));
}

std::optional<std::int64_t> FilterChain::encoded_size(std::int64_t plain_bytes) const {
  std::optional<std::int64_t> size = plain_bytes;
  for (const FilterPtr& filter : filters_) size = grown(size, *filter);
  return size;
}

// NOLINTNEXTLINE(misc-no-recursion): once for each filter.
Tensor FilterChain::undo(const EncodedChunk& chunk, std::size_t first,
                         std::optional<std::int64_t> size) const {
  if (first == filters_.size()) return chunk.bytes;
  if (is_skipped(chunk, first)) return undo(chunk, first + 1, size);
  const Filter& filter = *filters_[first];
  const Tensor encoded = undo(chunk, first + 1, grown(size, filter));
  const std::string_view bytes = as_text(encoded.bytes());
  Tensor plain = Tensor::empty(DType::uint8, {size ? *size : filter.plain_size(bytes)});
  filter.decode(bytes, plain.bytes());
  return plain;
}

void FilterChain::decode(const EncodedChunk& chunk, std::span<std::byte> plain) const {
  std::size_t first = 0;
  while (first < filters_.size() && is_skipped(chunk, first)) ++first;
  if (first == filters_.size()) {
    require_plain_size(std::ssize(chunk.bytes.bytes()), plain);
    std::ranges::copy(chunk.bytes.bytes(), plain.begin());
    return;
  }
  const Filter& filter = *filters_[first];
  filter.decode(as_text(undo(chunk, first + 1, grown(std::ssize(plain), filter)).bytes()), plain);
}

Tensor FilterChain::decode(const EncodedChunk& chunk) const { return undo(chunk, 0, std::nullopt); }

FilterPtr shuffle_filter(std::size_t item_bytes) {
  return std::make_shared<ShuffleFilter>(item_bytes);
}

FilterPtr delta_filter(const media::StoredArray& numbers) {
  return std::make_shared<DeltaFilter>(numbers);
}

FilterPtr crc32c_filter() { return std::make_shared<ChecksumFilter>(storage::crc32c); }

FilterPtr fletcher32_filter() { return std::make_shared<ChecksumFilter>(fletcher32); }

}  // namespace feedline::arrays
