#pragma once

#include <cstdint>
#include <optional>

#include "media/audio/flac/kernels.h"

// What FLAC (RFC 9639) calls a frame is a block here, since a frame is one sample of each channel.

namespace feedline::media::flac {

struct StreamInfo {
  std::int64_t longest_block;
  int channels;
  int bits;
};

enum class Stereo : std::uint8_t { independent, left_side, side_right, mid_side };

struct Block {
  /// In frames.
  std::int64_t first;
  std::int64_t count;
  Stereo stereo;
  /// For each channel, the zero bits that its samples end in and that are not stored.
  Lanes wasted{};
};

/// None unless a header of this stream's kind is next, with the right checksum.
std::optional<Block> read_header(Bits& bits, const StreamInfo& stream);

/// Reads the rest of the block with which `bits` began, for `predict`: a channel to each lane from
/// `lane` on. False if it is damaged.
bool read_subframes(Bits& bits, const StreamInfo& stream, Block& block, Predictors& predictors,
                    std::int32_t* rows, int lane);

}  // namespace feedline::media::flac
