#include "storage/compression/block.h"

#include <brotli/decode.h>
#include <isa-l/igzip_lib.h>
#include <lz4.h>
#include <lz4frame.h>
#include <snappy-c.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <memory>
#include <optional>
#include <utility>

#include "core/error.h"
#include "storage/compression/inflate.h"

namespace feedline::storage {
namespace {

struct CodecTraits {
  std::string_view name;
  /// What the format allows one byte to expand to.
  std::int64_t highest_ratio;
};

constexpr auto kCodecs = std::to_array<CodecTraits>({{"uncompressed", 1},
                                                     {"gzip", 1032},
                                                     {"zlib", 1032},
                                                     {"zstd", 32768},
                                                     {"Snappy", 22},
                                                     {"LZ4", 255},
                                                     {"LZ4", 255},
                                                     {"Brotli", 1 << 24}});

// Each of these returns how many bytes it wrote, or none for damage or too much output.
using Written = std::optional<std::size_t>;

/// For the usual block, which is one valid stream. It needs no buffer in between.
Written from_one_deflate_stream(Compression wrapper, std::string_view in, std::span<char> out) {
  if (std::max(in.size(), out.size()) > INT_MAX) return std::nullopt;
  thread_local const auto state = std::make_unique<inflate_state>();
  isal_inflate_init(state.get());
  state->crc_flag = wrapper == Compression::gzip ? ISAL_GZIP : ISAL_ZLIB;
  state->next_in =
      reinterpret_cast<std::uint8_t*>(const_cast<char*>(in.data()));  // It is only read.
  state->avail_in = in.size();
  state->next_out = reinterpret_cast<std::uint8_t*>(out.data());
  state->avail_out = out.size();
  const bool is_whole = isal_inflate(state.get()) == ISAL_DECOMP_OK &&
                        state->block_state == ISAL_BLOCK_FINISH && state->avail_in == 0;
  return is_whole ? Written(state->total_out) : std::nullopt;
}

Written from_deflate(Compression wrapper, std::string_view in, std::span<char> out) {
  if (const Written whole = from_one_deflate_stream(wrapper, in, out)) return whole;
  std::size_t written = 0;
  const StreamEnd end = inflate(
      wrapper, [&] { return std::exchange(in, {}); },
      [&](std::string_view piece) {
        if (piece.size() > out.size() - written)
          fail<DataError>("the compressed data holds more than the stated {} bytes", out.size());
        written += piece.copy(out.data() + written, piece.size());
      });
  return end == StreamEnd::complete ? Written(written) : std::nullopt;
}

Written from_zstd(std::string_view in, std::span<char> out) {
  // Making a context costs as much as a small block does.
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  ZSTD_freeDCtx);
  const std::size_t written =
      ZSTD_decompressDCtx(context.get(), out.data(), out.size(), in.data(), in.size());
  return ZSTD_isError(written) == 0 ? Written(written) : std::nullopt;
}

Written from_snappy(std::string_view in, std::span<char> out) {
  std::size_t size = out.size();
  const snappy_status status = snappy_uncompress(in.data(), in.size(), out.data(), &size);
  return status == SNAPPY_OK ? Written(size) : std::nullopt;
}

Written from_lz4_block(std::string_view in, std::span<char> out) {
  if (std::max(in.size(), out.size()) > INT_MAX) return std::nullopt;
  const int written = LZ4_decompress_safe(in.data(), out.data(), static_cast<int>(in.size()),
                                          static_cast<int>(out.size()));
  return written >= 0 ? Written(written) : std::nullopt;
}

Written from_lz4_frame(std::string_view in, std::span<char> out) {
  LZ4F_dctx* context = nullptr;
  if (LZ4F_isError(LZ4F_createDecompressionContext(&context, LZ4F_VERSION)) != 0)
    throw std::bad_alloc();
  const std::unique_ptr<LZ4F_dctx, decltype(&LZ4F_freeDecompressionContext)> owner(
      context, LZ4F_freeDecompressionContext);
  std::size_t written = 0;
  std::size_t still_needed = 0;
  while (!in.empty()) {
    std::size_t made = out.size() - written;
    std::size_t taken = in.size();
    still_needed =
        LZ4F_decompress(context, out.data() + written, &made, in.data(), &taken, nullptr);
    if (LZ4F_isError(still_needed) != 0 || made + taken == 0) return std::nullopt;
    written += made;
    in.remove_prefix(taken);
  }
  return still_needed == 0 ? Written(written) : std::nullopt;
}

Written from_brotli(std::string_view in, std::span<char> out) {
  std::size_t size = out.size();
  const BrotliDecoderResult result =
      BrotliDecoderDecompress(in.size(), reinterpret_cast<const std::uint8_t*>(in.data()), &size,
                              reinterpret_cast<std::uint8_t*>(out.data()));
  return result == BROTLI_DECODER_RESULT_SUCCESS ? Written(size) : std::nullopt;
}

Written decode_block(Codec codec, std::string_view in, std::span<char> out) {
  switch (codec) {
    case Codec::none: in.copy(out.data(), out.size()); return in.size();
    case Codec::gzip: return from_deflate(Compression::gzip, in, out);
    case Codec::zlib: return from_deflate(Compression::zlib, in, out);
    case Codec::zstd: return from_zstd(in, out);
    case Codec::snappy: return from_snappy(in, out);
    case Codec::lz4_block: return from_lz4_block(in, out);
    case Codec::lz4_frame: return from_lz4_frame(in, out);
    case Codec::brotli: return from_brotli(in, out);
  }
  return std::nullopt;
}

const CodecTraits& traits_of(Codec codec) { return kCodecs[static_cast<std::size_t>(codec)]; }

}  // namespace

void decompress(Codec codec, std::string_view compressed, std::span<std::byte> out) {
  const Written written =
      decode_block(codec, compressed, {reinterpret_cast<char*>(out.data()), out.size()});
  if (!written) fail<DataError>("the {} data is damaged", traits_of(codec).name);
  if (*written != out.size()) {
    fail<DataError>("the {} data holds {} bytes, and not the stated {}", traits_of(codec).name,
                    *written, out.size());
  }
}

std::int64_t largest_plain_size(Codec codec, std::int64_t compressed_bytes) {
  const std::int64_t ratio = traits_of(codec).highest_ratio;
  return std::min(compressed_bytes, INT64_MAX / ratio) * ratio;
}

}  // namespace feedline::storage
