#include "media/audio/flac/flac.h"

#include <algorithm>
#include <vector>

#include "media/audio/flac/block.h"

namespace feedline::media::flac {
namespace {

constexpr std::int64_t kStreamInfoBytes = 42;
constexpr std::int64_t kReadAheadBytes = 64 << 10;

Bits bits_of(const std::string& bytes, std::size_t count) {
  return Bits({reinterpret_cast<const std::uint8_t*>(bytes.data()), count});
}

std::optional<StreamInfo> read_stream_info(const EncodedAudio& file) {
  const std::string head = file.peek(0, kStreamInfoBytes);
  if (head.size() < kStreamInfoBytes || !head.starts_with("fLaC")) return std::nullopt;
  Bits bits = bits_of(head, head.size() - Bits::kSlack);
  bits.position = 80;
  const std::int64_t longest_block = bits.take(16);
  bits.position += 24 + 24 + 20;
  const int channels = static_cast<int>(bits.take(3)) + 1;
  return StreamInfo{longest_block, channels, static_cast<int>(bits.take(5)) + 1};
}

/// Where the first block starts.
std::int64_t skip_metadata(const EncodedAudio& file) {
  for (std::int64_t offset = 4; offset < file.size;) {
    const std::string head = file.peek(offset, 4) + std::string(4 + Bits::kSlack, '\0');
    Bits bits = bits_of(head, 4);
    const bool is_last = bits.take(8) >= 0x80;
    offset += 4 + bits.take(24);
    if (is_last) return std::min(offset, file.size);
  }
  return file.size;
}

class Decoder {
 public:
  Decoder(const EncodedAudio& file, const StreamInfo& stream)
      : file_(file),
        stream_(stream),
        // No sane encoder takes more for a block than its plain samples would.
        block_bytes_((3 * stream.longest_block * stream.channels) + 256),
        storage_((kHighestOrder + stream.longest_block) * kLanes),
        rows_(&storage_[kHighestOrder * kLanes]) {}

  std::int64_t offset() const { return offset_; }

  bool decode(std::int64_t first, std::span<float> out) {
    const std::int64_t end = first + (std::ssize(out) / stream_.channels);
    offset_ = find_block(first);
    for (std::int64_t next = first; next < end;) {
      Predictors predictors;
      std::int64_t longest = 0;
      blocks_.clear();
      for (int lane = 0; lane + stream_.channels <= kLanes && next < end;) {
        if (!read_block(predictors, lane)) return false;
        const Block& block = blocks_.back();
        if (next == first ? block.first > first : block.first != next) return false;
        next = std::max(first, block.first + block.count);
        longest = std::max(longest, block.count);
        lane += stream_.channels;
      }
      predict(predictors, rows_, longest);
      for (std::size_t i = 0; i < blocks_.size(); ++i) {
        const std::int64_t from = std::max(first, blocks_[i].first);
        const std::int64_t count = std::min(end, blocks_[i].first + blocks_[i].count) - from;
        if (count <= 0) continue;
        write(blocks_[i], rows_ + ((from - blocks_[i].first) * kLanes) + (i * stream_.channels),
              count, &out[(from - first) * stream_.channels]);
      }
    }
    return true;
  }

 private:
  /// At least a block's bytes from `offset` on, unless the file ends first.
  Bits bits_at(std::int64_t offset, std::int64_t read_ahead) {
    if (offset < window_begin_ || std::min(file_.size, offset + block_bytes_) > window_end_) {
      window_begin_ = offset;
      window_end_ = std::min(file_.size, offset + block_bytes_ + read_ahead);
      window_.resize(window_end_ - offset + Bits::kSlack);
      file_.read(offset, std::as_writable_bytes(std::span(window_).first(window_end_ - offset)));
    }
    return Bits(std::span(window_).subspan(offset - window_begin_, window_end_ - offset));
  }

  /// The offset of a block at or shortly before a frame. Data that only looks like a header may
  /// mislead the search, which costs time, or fails the checks that follow.
  std::int64_t find_block(std::int64_t frame) {
    std::int64_t low = skip_metadata(file_);
    for (std::int64_t high = file_.size; frame > 0 && high - low > block_bytes_ / 2;) {
      const std::int64_t middle = low + ((high - low) / 2);
      const Bits window = bits_at(middle, 0);
      std::optional<Block> found;
      std::size_t at = 0;
      for (; at < window.size && !found; ++at) {
        if (window.data[at] != 0xFF) continue;
        Bits bits({window.data + at, window.size - at});
        found = read_header(bits, stream_);
      }
      if (found && found->first <= frame) {
        low = middle + static_cast<std::int64_t>(at) - 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  bool read_block(Predictors& predictors, int lane) {
    Bits bits = bits_at(offset_, kReadAheadBytes);
    std::optional<Block> block = read_header(bits, stream_);
    if (!block || !read_subframes(bits, stream_, *block, predictors, rows_, lane)) return false;
    offset_ += static_cast<std::int64_t>(bits.position / 8);
    blocks_.push_back(*block);
    return true;
  }

  void write(const Block& block, const std::int32_t* lanes, std::int64_t count, float* out) const {
    const float scale = 2 / static_cast<float>(1 << stream_.bits);
    const int channels = stream_.channels;
    if (block.stereo == Stereo::independent) {
      for (int channel = 0; channel < channels; ++channel) {
        const float factor = scale * static_cast<float>(1 << block.wasted[channel]);
        for (std::int64_t i = 0; i < count; ++i)
          out[(i * channels) + channel] =
              static_cast<float>(lanes[(i * kLanes) + channel]) * factor;
      }
      return;
    }
    for (std::int64_t i = 0; i < count; ++i) {
      const std::int64_t a = std::int64_t{lanes[i * kLanes]} << block.wasted[0];
      const std::int64_t b = std::int64_t{lanes[(i * kLanes) + 1]} << block.wasted[1];
      const std::int64_t side = block.stereo == Stereo::side_right ? a : b;
      const std::int64_t right = block.stereo == Stereo::side_right  ? b
                                 : block.stereo == Stereo::left_side ? a - side
                                                                     : a - (side >> 1);
      out[2 * i] = static_cast<float>(right + side) * scale;
      out[(2 * i) + 1] = static_cast<float>(right) * scale;
    }
  }

  const EncodedAudio& file_;
  StreamInfo stream_;
  std::int64_t block_bytes_;
  std::int64_t offset_ = 0;

  std::vector<std::uint8_t> window_ = std::vector<std::uint8_t>(Bits::kSlack);
  std::int64_t window_begin_ = 0;
  std::int64_t window_end_ = 0;

  std::vector<Block> blocks_;
  std::vector<std::int32_t> storage_;
  std::int32_t* rows_;
};

}  // namespace

std::optional<std::int64_t> decode(const EncodedAudio& file, std::int64_t first,
                                   std::span<float> out) {
  const std::optional<StreamInfo> stream = read_stream_info(file);
  if (!stream || stream->bits > 16 || stream->longest_block == 0) return std::nullopt;
  Decoder decoder(file, *stream);
  return decoder.decode(first, out) ? std::optional(decoder.offset()) : std::nullopt;
}

}  // namespace feedline::media::flac
