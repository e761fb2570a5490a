#include "media/audio/flac/block.h"

namespace feedline::media::flac {
namespace {

using Bytes = std::span<const std::uint8_t>;

constexpr std::uint32_t kSync = 0x7FFC;
constexpr std::array<int, 8> kBitsByCode = {0, 8, 12, -1, 16, 20, 24, 32};
constexpr std::array<std::array<int, 4>, 5> kFixedWeights = {
    {{}, {1}, {2, -1}, {3, -3, 1}, {4, -6, 4, -1}}};

/// What a byte adds to a checksum when n more bytes follow it.
constexpr auto kCrc16 = [] {
  std::array<std::array<std::uint16_t, 256>, 8> tables{};
  for (unsigned byte = 0; byte < 256; ++byte) {
    unsigned crc = byte << 8;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = crc << 1 ^ ((crc & 0x8000) != 0 ? 0x18005 : 0);
      table[byte] = crc;
    }
  }
  return tables;
}();

// Both checksums give zero for bytes that end with their own.
unsigned crc16(Bytes bytes) {
  unsigned crc = 0;
  for (; bytes.size() >= 8; bytes = bytes.subspan(8)) {
    unsigned later = 0;
    for (int i = 2; i < 8; ++i) later ^= kCrc16[7 - i][bytes[i]];
    crc = later ^ kCrc16[7][bytes[0] ^ crc >> 8] ^ kCrc16[6][bytes[1] ^ (crc & 0xFF)];
  }
  for (const std::uint8_t byte : bytes) crc = (crc & 0xFF) << 8 ^ kCrc16[0][byte ^ crc >> 8];
  return crc;
}

unsigned crc8(Bytes bytes) {
  unsigned crc = 0;
  for (const std::uint8_t byte : bytes) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = crc << 1 ^ ((crc & 0x80) != 0 ? 0x107 : 0);
  }
  return crc;
}

/// Coded as in UTF-8.
std::int64_t read_number(Bits& bits) {
  const auto lead = static_cast<std::uint8_t>(bits.take(8));
  const int length = std::countl_one(lead);
  std::int64_t number = lead & (0x7F >> length);
  for (int i = 1; i < length; ++i) number = number << 6 | (bits.take(8) & 0x3F);
  return number;
}

std::int64_t read_count(Bits& bits, unsigned code) {
  if (code == 6 || code == 7) return bits.take(code == 6 ? 8 : 16) + 1;
  return code >= 8 ? 1 << code : code >= 2 ? 144 << code : code * 192;
}

void read_plain(Bits& bits, unsigned width, std::int32_t* lane, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) lane[i * kLanes] = fold(bits.take_signed(width));
}

bool read_residuals(Bits& bits, int order, std::int32_t* lane, std::int64_t count) {
  const unsigned method = bits.take(2);
  const std::int64_t partitions = 1 << bits.take(4);
  const std::int64_t length = count / partitions;
  if (method > 1 || count % partitions != 0 || length < order) return false;
  for (std::int64_t end = length, at = order; end <= count; at = end, end += length) {
    const unsigned parameter = bits.take(4 + method);
    if (parameter == (16U << method) - 1) {
      read_plain(bits, bits.take(5), lane + (at * kLanes), end - at);
    } else {
      read_rice(bits, parameter, lane + (at * kLanes), end - at);
    }
  }
  return true;
}

bool read_subframe(Bits& bits, unsigned type, unsigned width, std::int64_t count,
                   Predictors& predictors, std::int32_t* rows, int lane) {
  std::int32_t* const samples = rows + lane;
  if (type == 0) {
    const std::int32_t constant = fold(bits.take_signed(width));
    for (std::int64_t i = 0; i < count; ++i) samples[i * kLanes] = constant;
  }
  if (type == 1) read_plain(bits, width, samples, count);
  if (type <= 1) return true;

  const bool is_fixed = type >= 8 && type <= 12;
  const int order = static_cast<int>(is_fixed ? type - 8 : type - 31);
  if (!(is_fixed || (type >= 32 && type < 64)) || order > count) return false;
  predictors.order[lane] = order;
  read_plain(bits, width, samples, order);
  const unsigned precision = is_fixed ? 0 : bits.take(4) + 1;
  predictors.shift[lane] = is_fixed ? 0 : bits.take_signed(5);
  for (int i = 0; i < order; ++i)
    predictors.weights[i][lane] = is_fixed ? kFixedWeights[order][i] : bits.take_signed(precision);
  return precision < 16 && predictors.shift[lane] >= 0 &&
         read_residuals(bits, order, samples, count);
}

}  // namespace

std::optional<Block> read_header(Bits& bits, const StreamInfo& stream) {
  if (bits.take(15) != kSync) return std::nullopt;
  const bool counts_frames = bits.take(1) != 0;
  const unsigned count_code = bits.take(4);
  const unsigned rate_code = bits.take(4);
  const int layout = static_cast<int>(bits.take(4));
  const int width = kBitsByCode[bits.take(3)];
  bits.position += 1;
  const std::int64_t number = read_number(bits);
  const std::int64_t count = read_count(bits, count_code);
  bits.position += (rate_code == 12 ? 8 : rate_code > 12 ? 16 : 0) + 8;

  const int channels = layout < 8 ? layout + 1 : layout <= 10 ? 2 : 0;
  if (bits.has_overrun() || channels != stream.channels || (width != 0 && width != stream.bits) ||
      count == 0 || count > stream.longest_block || crc8({bits.data, bits.position / 8}) != 0) {
    return std::nullopt;
  }
  return Block{counts_frames ? number : number * stream.longest_block, count,
               static_cast<Stereo>(layout < 8 ? 0 : layout - 7)};
}

bool read_subframes(Bits& bits, const StreamInfo& stream, Block& block, Predictors& predictors,
                    std::int32_t* rows, int lane) {
  for (int channel = 0; channel < stream.channels; ++channel) {
    const bool is_side = block.stereo != Stereo::independent &&
                         channel == (block.stereo == Stereo::side_right ? 0 : 1);
    const unsigned width = stream.bits + (is_side ? 1 : 0);
    const unsigned type = bits.take(7);
    const unsigned wasted = bits.take(1) != 0 ? bits.take_unary() + 1 : 0;
    block.wasted[channel] = static_cast<std::int32_t>(wasted);
    if (wasted >= width ||
        !read_subframe(bits, type, width - wasted, block.count, predictors, rows, lane + channel)) {
      return false;
    }
  }
  bits.position = ((bits.position + 7) / 8 * 8) + 16;
  return !bits.has_overrun() && crc16({bits.data, bits.position / 8}) == 0;
}

}  // namespace feedline::media::flac
