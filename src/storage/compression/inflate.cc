#include "storage/compression/inflate.h"

#include <feedline/config.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <bit>
#include <memory>
#include <utility>

#include "core/error.h"
#include "core/settings.h"

namespace feedline::storage {
namespace {

using Next = std::function<std::string_view()>;
using Write = std::function<void(std::string_view)>;

constexpr std::size_t kPieceBytes = std::size_t{64} << 10;
// ISA-L counts in 32 bits.
constexpr std::size_t kLongestInput = std::size_t{1} << 30;

// ISA-L takes its input as writable, but only reads it.
std::uint8_t* for_isal(const char* bytes) {
  return reinterpret_cast<std::uint8_t*>(const_cast<char*>(bytes));
}

/// Hands out a string in pieces that ISA-L can take.
Next pieces_of(std::string_view& rest) {
  return [&rest] {
    const std::string_view piece = rest.substr(0, kLongestInput);
    rest.remove_prefix(piece.size());
    return piece;
  };
}

/// Writers that think in tape blocks add zeros after a stream.
void skip_padding(std::string_view& input, const Next& next) {
  while (!input.empty() && input.front() == '\0') {
    input.remove_prefix(1);
    if (input.empty()) input = next();
  }
}

/// Takes a member's header off the input. ISA-L would, but loses its place in one that comes in two
/// pieces.
StreamEnd skip_gzip_header(std::string_view& input, const Next& next) {
  constexpr int kHasChecksum = 2;
  constexpr int kHasExtras = 4;
  constexpr int kHasName = 8;
  constexpr int kHasComment = 16;
  bool is_cut = false;
  const auto take = [&]() -> int {
    is_cut |= input.empty();
    if (is_cut) return 0;
    const auto byte = static_cast<std::uint8_t>(input.front());
    input.remove_prefix(1);
    if (input.empty()) input = next();
    return byte;
  };
  const auto skip = [&](int count) {
    for (; count > 0; --count) take();
  };

  for (const int expected : {0x1F, 0x8B, 0x08}) {
    if (take() != expected) return is_cut ? StreamEnd::cut_short : StreamEnd::damaged;
  }
  const int flags = take();
  skip(6);
  if ((flags & kHasExtras) != 0) {
    const int low = take();
    skip(low + (256 * take()));
  }
  for (const int text : {kHasName, kHasComment}) {
    for (bool more = (flags & text) != 0; more;) more = take() != 0;
  }
  if ((flags & kHasChecksum) != 0) skip(2);
  return is_cut ? StreamEnd::cut_short : StreamEnd::complete;
}

StreamEnd inflate_deflate(Compression wrapper, const Next& next, const Write& write) {
  const auto state = std::make_unique<inflate_state>();
  std::string piece(kPieceBytes, '\0');
  std::string_view input = next();
  do {
    if (wrapper == Compression::gzip) {
      if (const StreamEnd end = skip_gzip_header(input, next); end != StreamEnd::complete)
        return end;
    }
    isal_inflate_init(state.get());
    state->crc_flag = wrapper == Compression::gzip   ? ISAL_GZIP_NO_HDR_VER
                      : wrapper == Compression::zlib ? ISAL_ZLIB
                                                     : ISAL_DEFLATE;
    while (state->block_state != ISAL_BLOCK_FINISH) {
      state->next_in = for_isal(input.data());
      state->avail_in = input.size();
      state->next_out = for_isal(piece.data());
      state->avail_out = piece.size();
      const int result = isal_inflate(state.get());
      write(std::string_view(piece).substr(0, piece.size() - state->avail_out));
      if (result != ISAL_DECOMP_OK) return StreamEnd::damaged;
      input.remove_prefix(input.size() - state->avail_in);
      if (input.empty()) input = next();
      const bool starved = input.empty() && state->avail_out == piece.size();
      if (starved && state->block_state != ISAL_BLOCK_FINISH) return StreamEnd::cut_short;
    }
    skip_padding(input, next);
  } while (wrapper != Compression::deflate && !input.empty());
  return StreamEnd::complete;
}

/// `zstd --long` needs up to 2 GiB of history, which the library refuses unless it is told.
void allow_long_windows(ZSTD_DCtx* context) {
  const auto limit = static_cast<std::uint64_t>(configure()["max_sample_bytes"].integer());
  const int bits = static_cast<int>(std::bit_width(limit)) - 1;
  ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, std::clamp(bits, 27, 31));
}

void require_window(std::size_t result) {
  const ZSTD_ErrorCode code = ZSTD_getErrorCode(result);
  if (code == ZSTD_error_frameParameter_windowTooLarge)
    fail<DataError>("the zstd stream's window is larger than 2 GiB or than max_sample_bytes");
  if (code == ZSTD_error_memory_allocation)
    fail<IoError>("there is no memory for the zstd stream's window: decompress the file");
}

StreamEnd inflate_zstd(const Next& next, const Write& write) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                     ZSTD_freeDCtx);
  allow_long_windows(context.get());
  std::string piece(kPieceBytes, '\0');
  std::size_t missing = 1;
  for (std::string_view input = next(); !input.empty(); input = next()) {
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    for (bool is_full = false; in.pos < in.size || (is_full && missing != 0);) {
      ZSTD_outBuffer out{piece.data(), piece.size(), 0};
      missing = ZSTD_decompressStream(context.get(), &out, &in);
      require_window(missing);
      if (ZSTD_isError(missing) != 0) return StreamEnd::damaged;
      write(std::string_view(piece).substr(0, out.pos));
      is_full = out.pos == out.size;
    }
  }
  return missing == 0 ? StreamEnd::complete : StreamEnd::cut_short;
}

}  // namespace

Compression sniff_compression(std::string_view head) {
  if (head.starts_with("\x1F\x8B\x08")) return Compression::gzip;
  // pzstd begins with a frame that is to be skipped.
  const bool is_skippable =
      head.size() >= 4 && (head[0] & 0xF0) == 0x50 && head.substr(1, 3) == "\x2A\x4D\x18";
  return is_skippable || head.starts_with("\x28\xB5\x2F\xFD") ? Compression::zstd
                                                              : Compression::none;
}

std::string_view describe(StreamEnd end) {
  return end == StreamEnd::cut_short ? "the compressed stream is cut short"
                                     : "the compressed stream is damaged, or of another kind";
}

StreamEnd inflate(Compression compression, const Next& next, const Write& write) {
  return compression == Compression::zstd ? inflate_zstd(next, write)
                                          : inflate_deflate(compression, next, write);
}

std::string inflate(Compression compression, std::string_view compressed) {
  std::string result;
  const StreamEnd end = inflate(compression, pieces_of(compressed), [&](std::string_view piece) {
    checked_sample_bytes(std::ssize(result) + std::ssize(piece));
    result += piece;
  });
  if (end != StreamEnd::complete) fail<DataError>("{}", describe(end));
  return result;
}

std::string inflate_head(Compression compression, std::string_view head) {
  struct Enough : std::exception {};
  std::string result;
  try {
    inflate(compression, pieces_of(head), [&](std::string_view piece) {
      result += piece;
      if (result.size() >= kPieceBytes) throw Enough();
    });
  } catch (const Enough&) {
    return result;
  }
  return result;
}

ZlibReader::ZlibReader(std::string_view compressed)
    : rest_(compressed), state_(std::make_unique_for_overwrite<inflate_state>()) {
  isal_inflate_init(state_.get());
  state_->crc_flag = ISAL_ZLIB;
}

ZlibReader::~ZlibReader() = default;

std::size_t ZlibReader::read(std::span<std::byte> out) {
  std::size_t done = 0;
  while (done < out.size() && state_->block_state != ISAL_BLOCK_FINISH) {
    const std::size_t given = std::min(rest_.size(), kLongestInput);
    const std::size_t room = std::min(out.size() - done, kLongestInput);
    state_->next_in = for_isal(rest_.data());
    state_->avail_in = given;
    state_->next_out = reinterpret_cast<std::uint8_t*>(&out[done]);
    state_->avail_out = room;
    if (isal_inflate(state_.get()) != ISAL_DECOMP_OK)
      fail<DataError>("{}", describe(StreamEnd::damaged));
    if (state_->avail_in == given && state_->avail_out == room) break;
    rest_.remove_prefix(given - state_->avail_in);
    done += room - state_->avail_out;
  }
  return done;
}

std::uint32_t crc32c(std::string_view bytes) {
  std::uint32_t sum = ~0U;
  for (; !bytes.empty(); bytes.remove_prefix(std::min(bytes.size(), kLongestInput))) {
    sum = crc32_iscsi(for_isal(bytes.data()),
                      static_cast<int>(std::min(bytes.size(), kLongestInput)), sum);
  }
  return ~sum;
}

std::uint32_t crc32(std::string_view bytes, std::uint32_t so_far) {
  return crc32_gzip_refl(so_far, for_isal(bytes.data()), bytes.size());
}

}  // namespace feedline::storage
