#include <blosc.h>

#include <algorithm>
#include <cstring>

#include "containers/chunked/filters.h"
#include "core/bytes.h"
#include "core/error.h"
#include "storage/compression/inflate.h"

namespace feedline::arrays {
namespace {

using storage::Codec;

std::string_view take_bytes(std::string_view& rest, std::uint64_t count) {
  if (count > rest.size()) fail<DataError>("the compressed data is cut short");
  return std::exchange(rest, rest.substr(count)).substr(0, count);
}

std::uint64_t take_big_endian(std::string_view& rest, std::size_t width) {
  std::uint64_t number = 0;
  for (const char byte : take_bytes(rest, width))
    number = (number << 8) | static_cast<std::uint8_t>(byte);
  return number;
}

class StreamFilter final : public Filter {
 public:
  explicit StreamFilter(Codec codec) : codec_(codec) {}

  std::int64_t plain_size(std::string_view encoded) const override {
    using enum storage::Compression;
    const auto stream = codec_ == Codec::gzip ? gzip : codec_ == Codec::zlib ? zlib : zstd;
    return std::ssize(storage::inflate(stream, encoded));
  }
  void decode(std::string_view encoded, std::span<std::byte> plain) const override {
    storage::decompress(codec_, encoded, plain);
  }

 private:
  Codec codec_;
};

class BloscFilter final : public Filter {
 public:
  std::int64_t plain_size(std::string_view encoded) const override {
    if (encoded.size() < BLOSC_MIN_HEADER_LENGTH) fail<DataError>("the Blosc data is cut short");
    // Some writers pad their buffers.
    const std::size_t stated = load<std::uint32_t>(encoded, 12);
    std::size_t size = 0;
    if (blosc_cbuffer_validate(encoded.data(), std::min(stated, encoded.size()), &size) != 0)
      fail<DataError>("the Blosc data is damaged");
    return static_cast<std::int64_t>(size);
  }

  void decode(std::string_view encoded, std::span<std::byte> plain) const override {
    require_plain_size(plain_size(encoded), plain);
    // Only the calls that end in _ctx take no global lock.
    if (blosc_decompress_ctx(encoded.data(), plain.data(), plain.size(), 1) != std::ssize(plain))
      fail<DataError>("the Blosc data is damaged");
  }
};

class LzfFilter final : public Filter {
 public:
  void decode(std::string_view encoded, std::span<std::byte> plain) const override {
    const auto next = [&] { return static_cast<std::size_t>(take_big_endian(encoded, 1)); };
    std::size_t written = 0;
    while (!encoded.empty()) {
      const std::size_t control = next();
      const bool is_literal = control < 32;
      std::size_t length = is_literal ? control + 1 : (control >> 5) + 2;
      if (control >> 5 == 7) length += next();
      const std::size_t distance = is_literal ? 0 : ((control & 31) << 8) + next() + 1;
      if (length > plain.size() - written || distance > written)
        fail<DataError>("the LZF data is damaged");
      std::byte* out = plain.data() + written;
      written += length;
      if (is_literal) {
        std::memcpy(out, take_bytes(encoded, length).data(), length);
      } else if (distance >= length) {
        std::memcpy(out, out - distance, length);
      } else {
        for (; length > 0; --length, ++out) *out = *(out - distance);
      }
    }
    require_plain_size(static_cast<std::int64_t>(written), plain);
  }
};

class SizedLz4Filter final : public Filter {
 public:
  std::int64_t plain_size(std::string_view encoded) const override {
    return load<std::uint32_t>(take_bytes(encoded, 4));
  }
  void decode(std::string_view encoded, std::span<std::byte> plain) const override {
    require_plain_size(plain_size(encoded), plain);
    storage::decompress(Codec::lz4_block, encoded.substr(4), plain);
  }
};

/// Takes the plain size and the size of a block, which HDF5's LZ4 and bitshuffle both begin with.
std::size_t take_block_bytes(std::string_view& encoded, std::span<const std::byte> plain) {
  require_plain_size(static_cast<std::int64_t>(take_big_endian(encoded, 8)), plain);
  return take_big_endian(encoded, 4);
}

class BlockedLz4Filter final : public Filter {
 public:
  void decode(std::string_view encoded, std::span<std::byte> plain) const override {
    const std::size_t block_bytes = take_block_bytes(encoded, plain);
    while (!plain.empty()) {
      const std::span<std::byte> block = plain.first(std::min(block_bytes, plain.size()));
      const std::string_view stored = take_bytes(encoded, take_big_endian(encoded, 4));
      storage::decompress(stored.size() == block.size() ? Codec::none : Codec::lz4_block, stored,
                          block);
      plain = plain.subspan(block.size());
    }
  }
};

/// Swaps the rows and columns of a matrix of 8 by 8 bits.
std::uint64_t transposed_bits(std::uint64_t bits) {
  for (const auto& [shift, mask] : {std::pair{7, std::uint64_t{0x00AA00AA00AA00AA}},
                                    std::pair{14, std::uint64_t{0x0000CCCC0000CCCC}},
                                    std::pair{28, std::uint64_t{0x00000000F0F0F0F0}}}) {
    const std::uint64_t moved = (bits ^ (bits >> shift)) & mask;
    bits ^= moved ^ (moved << shift);
  }
  return bits;
}

class BitshuffleFilter final : public Filter {
 public:
  BitshuffleFilter(std::size_t item_bytes, std::size_t block_items, Codec codec)
      : width_(std::max<std::size_t>(item_bytes, 1)), block_items_(block_items), codec_(codec) {}

  void decode(std::string_view encoded, std::span<std::byte> plain) const override {
    std::size_t items =
        codec_ == Codec::none ? block_items_ : take_block_bytes(encoded, plain) / width_;
    if (items == 0) items = std::max<std::size_t>(8192 / width_ / 8 * 8, 128);
    if (items % 8 != 0) fail<DataError>("the bitshuffle data is damaged");
    const Tensor buffer = Tensor::empty(
        DType::uint8, {static_cast<std::int64_t>(std::min(items * width_, plain.size()))});
    // Whatever does not fill a group of eight is stored as it is.
    while (plain.size() >= 8 * width_) {
      const std::size_t bytes = std::min(items, plain.size() / width_ / 8 * 8) * width_;
      const std::uint64_t stored = codec_ == Codec::none ? bytes : take_big_endian(encoded, 4);
      storage::decompress(codec_, take_bytes(encoded, stored), buffer.bytes().first(bytes));
      restore(buffer.data(), bytes / width_ / 8, plain.data());
      plain = plain.subspan(bytes);
    }
    storage::decompress(Codec::none, encoded, plain);
  }

 private:
  /// `planes` has `groups` bytes for each bit of an element.
  void restore(const std::byte* planes, std::size_t groups, std::byte* out) const {
    for (std::size_t byte = 0; byte < width_; ++byte) {
      for (std::size_t group = 0; group < groups; ++group) {
        std::uint64_t bits = 0;
        for (std::size_t bit = 0; bit < 8; ++bit)
          bits |= std::to_integer<std::uint64_t>(planes[(((8 * byte) + bit) * groups) + group])
                  << (8 * bit);
        bits = transposed_bits(bits);
        for (std::size_t item = 0; item < 8; ++item)
          out[(((8 * group) + item) * width_) + byte] = static_cast<std::byte>(bits >> (8 * item));
      }
    }
  }

  std::size_t width_;
  std::size_t block_items_;
  Codec codec_;
};

}  // namespace

FilterPtr stream_filter(Codec codec) { return std::make_shared<StreamFilter>(codec); }

FilterPtr blosc_filter() { return std::make_shared<BloscFilter>(); }

FilterPtr lzf_filter() { return std::make_shared<LzfFilter>(); }

FilterPtr sized_lz4_filter() { return std::make_shared<SizedLz4Filter>(); }

FilterPtr blocked_lz4_filter() { return std::make_shared<BlockedLz4Filter>(); }

FilterPtr bitshuffle_filter(std::size_t item_bytes, std::size_t block_items, Codec codec) {
  return std::make_shared<BitshuffleFilter>(item_bytes, block_items, codec);
}

}  // namespace feedline::arrays
