#include "formats/parquet/codecs.h"

#include <array>
#include <vector>

#include "core/bytes.h"
#include "core/error.h"

namespace feedline::parquet {
namespace {

constexpr std::int64_t kLzo = 3;
constexpr std::int64_t kOldLz4 = 5;
constexpr std::int64_t kLastCodec = 7;

struct HadoopBlock {
  std::string_view stored;
  std::size_t plain_bytes;
};

/// Hadoop puts two big-endian sizes before each block. Empty if those do not add up, since other
/// writers used the same codec number for one bare block.
std::vector<HadoopBlock> hadoop_blocks(std::string_view stored, std::size_t plain_bytes) {
  std::vector<HadoopBlock> blocks;
  while (stored.size() >= 8) {
    const std::size_t plain = __builtin_bswap32(load<std::uint32_t>(stored));
    const std::size_t size = __builtin_bswap32(load<std::uint32_t>(stored, 4));
    if (plain > plain_bytes || size > stored.size() - 8) return {};
    blocks.push_back({stored.substr(8, size), plain});
    stored.remove_prefix(8 + size);
    plain_bytes -= plain;
  }
  return stored.empty() && plain_bytes == 0 ? blocks : std::vector<HadoopBlock>();
}

}  // namespace

bool is_known_codec(std::int64_t codec) { return codec <= kLastCodec && codec != kLzo; }

std::string codec_name(std::int64_t codec) {
  return codec == kLzo ? "LZO" : fmt::format("number {}", codec);
}

storage::Codec block_codec(std::int64_t codec) {
  using enum storage::Codec;
  static constexpr std::array kCodecs = {none,   snappy,    gzip, none,
                                         brotli, lz4_block, zstd, lz4_block};
  return kCodecs.at(codec);
}

Tensor decompress_page(std::int64_t codec, std::string_view stored, std::int64_t plain_bytes) {
  if (plain_bytes > storage::largest_plain_size(block_codec(codec), std::ssize(stored)))
    fail<DataError>("its {} bytes cannot hold the stated {}", stored.size(), plain_bytes);
  Tensor plain = Tensor::empty(DType::uint8, {plain_bytes});
  if (plain_bytes == 0) return plain;
  std::vector<HadoopBlock> blocks;
  if (codec == kOldLz4) blocks = hadoop_blocks(stored, plain_bytes);
  if (blocks.empty()) blocks = {{stored, plain.bytes().size()}};
  std::span<std::byte> rest = plain.bytes();
  for (const HadoopBlock& block : blocks) {
    storage::decompress(block_codec(codec), block.stored, rest.first(block.plain_bytes));
    rest = rest.subspan(block.plain_bytes);
  }
  return plain;
}

}  // namespace feedline::parquet
