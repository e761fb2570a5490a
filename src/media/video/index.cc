#include "media/video/index.h"

#include <algorithm>
#include <vector>

#include "core/bytes.h"
#include "core/error.h"
#include "core/progress.h"
#include "core/settings.h"

namespace feedline::media {
namespace {

using ffmpeg::kNoTime;

/// The most that a container puts between a packet's position and its bytes.
constexpr std::int64_t kLongestHeader = 64;
/// Times that move a frame further than this have jumped, as where two recordings were joined.
constexpr std::int32_t kFurthestReordering = 64;

class Indexer {
 public:
  Indexer(const ffmpeg::Input& input, std::optional<int> stream, const storage::Sink& sink)
      : input_(input), chosen_stream_(stream), sink_(sink), progress_("Indexing", input.size) {}

  void run() {
    list_packets();
    if (order_by_times()) {
      for (PacketEntry& packet : packets_) packet.is_one_frame = true;
    } else {
      order_by_decoding();
    }
    if (order_.empty()) fail<DataError>("{}", damage_.empty() ? "it has no frames" : damage_);
    write(number_frames());
  }

 private:
  struct Ticks {
    std::int64_t shown;
    std::int64_t decoded;
  };

  std::int32_t packet_count() const { return static_cast<std::int32_t>(packets_.size()); }

  void list_packets() {
    const auto demuxer = ffmpeg::module().open_video(input_, chosen_stream_);
    stream_ = demuxer->stream();
    if (stream_.height <= 0 || stream_.width <= 0)
      fail<DataError>("it has no frame that shows its size, or none within max_pixels");
    check_image_size(stream_.height, stream_.width);
    PacketEntry entry;
    while (const auto packet = demuxer->next()) {
      if (packet_count() == INT32_MAX) fail<DataError>("it has too many frames");
      if (!packet->update.empty()) {
        entry.update_offset = copy(packet->update);
        entry.update_size = static_cast<std::int32_t>(packet->update.size());
      }
      const std::optional<std::int64_t> offset = find_in_file(*packet);
      entry.offset = offset ? *offset : copy(packet->bytes);
      entry.size = static_cast<std::int32_t>(packet->bytes.size());
      entry.is_copied = !offset;
      entry.is_key = packet->is_key;
      entry.is_hidden = packet->is_hidden;
      packets_.push_back(entry);
      ticks_.push_back({packet->pts, packet->dts});
      progress_.advance(entry.size);
      progress_.poll();
    }
    // A stream that marks no key frame can still be decoded from its start.
    if (!packets_.empty() && std::ranges::none_of(packets_, &PacketEntry::is_key))
      packets_.front().is_key = true;
    damage_ = demuxer->damage();
    if (!damage_.empty()) drop_last_group(packet_count());
  }

  std::optional<std::int64_t> find_in_file(const ffmpeg::Packet& packet) {
    if (packet.position < 0 || packet.position >= input_.size) return std::nullopt;
    window_.resize(
        std::min(std::ssize(packet.bytes) + kLongestHeader, input_.size - packet.position));
    input_.read(packet.position, std::as_writable_bytes(std::span(window_)));
    const std::size_t found = window_.find(as_text(packet.bytes));
    if (found == std::string::npos) return std::nullopt;
    return packet.position + static_cast<std::int64_t>(found);
  }

  std::int64_t copy(std::span<const std::byte> bytes) {
    sink_(bytes);
    return std::exchange(copied_bytes_, copied_bytes_ + std::ssize(bytes));
  }

  /// Drops all from the last key frame before `end` on: frames may be missing between those.
  void drop_last_group(std::int32_t end) {
    end = std::max(end - 1, 0);
    while (end > 0 && !packets_[end].is_key) --end;
    packets_.resize(end);
    order_.erase(std::ranges::find_if(order_, [&](std::int32_t packet) { return packet >= end; }),
                 order_.end());
  }

  /// False if the times leave any doubt.
  bool order_by_times() {
    if (!stream_.has_frame_packets || packets_.empty() || !packets_.front().is_key) return false;
    // Where recordings were joined, the times of one may fall between those of the other.
    const auto steps_back = [](const Ticks& a, const Ticks& b) {
      return b.decoded != kNoTime && b.decoded < a.decoded;
    };
    if (stream_.may_be_joined && std::ranges::adjacent_find(ticks_, steps_back) != ticks_.end())
      return false;
    for (std::int32_t packet = 0; packet < packet_count(); ++packet) {
      if (!packets_[packet].is_hidden) order_.push_back(packet);
    }
    const auto shown = [&](std::int32_t packet) { return ticks_[packet].shown; };
    // Whoever wraps a raw stream in a container may just number its packets.
    if (order_.empty() || (stream_.reorders && std::ranges::is_sorted(order_, {}, shown)))
      return false;
    std::ranges::sort(order_, {}, shown);
    return shown(order_.front()) != kNoTime && shown(order_.front()) >= shown(0) &&
           std::ranges::adjacent_find(order_, {}, shown) == order_.end() &&
           reordering() <= kFurthestReordering;
  }

  /// The most places by which a frame is shown earlier than it is decoded.
  std::int32_t reordering() const {
    std::vector<std::int32_t> decoded = order_;
    std::ranges::sort(decoded);
    std::int64_t most = 0;
    for (std::int64_t frame = 0; frame < std::ssize(order_); ++frame) {
      most = std::max(most,
                      std::ranges::lower_bound(decoded, order_[frame]) - decoded.begin() - frame);
    }
    return static_cast<std::int32_t>(most);
  }

  void order_by_decoding() {
    order_.clear();
    const auto demuxer = ffmpeg::module().open_video(input_, chosen_stream_);
    const auto decoder = ffmpeg::module().open_decoder(stream_.parameters);
    // A recording may begin between two key frames.
    const auto first = std::ranges::find_if(packets_, &PacketEntry::is_key) - packets_.begin();
    decoder->restart(0, false);
    std::int32_t sent = 0;
    try {
      while (sent < packet_count()) {
        const auto packet = demuxer->next();
        if (!packet) fail<IoError>("the file has changed while it was indexed");
        if (sent++ >= first) decoder->send(*packet, sent - 1, true);
        collect_frames(*decoder);
        progress_.poll();
      }
      decoder->finish();
      collect_frames(*decoder);
    } catch (const DataError& error) {
      damage_ = fmt::format("near frame {}: {}", order_.size(), error.what());
      drop_last_group(sent);
    }
  }

  void collect_frames(ffmpeg::Decoder& decoder) {
    while (const auto tag = decoder.receive()) {
      if (*tag < 0 || *tag >= packet_count() || packets_[*tag].frame != kNoFrame)
        fail<DataError>("its frames cannot be told apart by their packets");
      if (packets_[*tag].is_hidden) continue;
      packets_[*tag].frame = static_cast<std::int32_t>(order_.size());
      order_.push_back(static_cast<std::int32_t>(*tag));
    }
  }

  /// They always rise. Where the file has none, or they jump back, the frame rate stands in.
  std::vector<double> frame_times() const {
    std::vector<std::int64_t> ticks;
    ticks.reserve(order_.size());
    for (const std::int32_t packet : order_) ticks.push_back(ticks_[packet].shown);
    // Times that rise in the order of decoding only say that a frame is due, as in AVI.
    std::vector<std::int64_t> due;
    for (std::int32_t packet = 0; packet < packet_count(); ++packet) {
      const auto [shown, decoded] = ticks_[packet];
      if (packets_[packet].frame != kNoFrame) due.push_back(shown != kNoTime ? shown : decoded);
    }
    if (std::ranges::is_sorted(due)) ticks = due;

    std::vector<double> times;
    double shift = 0;
    for (const std::int64_t tick : ticks) {
      const double expected = times.empty() ? 0 : times.back() + (1 / stream_.fps);
      const double stated =
          static_cast<double>(tick) * stream_.tick_numerator / stream_.tick_denominator;
      if (tick != kNoTime && !times.empty() && stated + shift <= times.back())
        shift = expected - stated;
      times.push_back(tick != kNoTime ? stated + shift : expected);
    }
    return times;
  }

  std::vector<FrameEntry> number_frames() {
    std::vector<std::int32_t> keys;
    for (std::int32_t packet = 0; packet < packet_count(); ++packet) {
      packets_[packet].frame = kNoFrame;
      if (packets_[packet].is_key) keys.push_back(packet);
    }
    for (std::int32_t frame = 0; frame < std::ssize(order_); ++frame)
      packets_[order_[frame]].frame = frame;

    std::vector<FrameEntry> frames;
    for (const double seconds : frame_times()) {
      const std::int32_t packet = order_[frames.size()];
      auto key = std::ranges::upper_bound(keys, packet) - 1;
      // A frame that is shown before its key frame builds on the group before.
      if (key != keys.begin() && packets_[*key].frame > std::ssize(frames)) --key;
      frames.push_back({seconds, packet, *key});
    }
    return frames;
  }

  void write(const std::vector<FrameEntry>& frames) const {
    const double last = frames.back().seconds;
    const double gap = frames.size() > 1 ? last - frames.end()[-2].seconds : 1 / stream_.fps;
    const double tick = static_cast<double>(stream_.tick_numerator) / stream_.tick_denominator;
    const IndexFooter footer = {.copied_bytes = copied_bytes_,
                                .packets = packet_count(),
                                .frames = std::ssize(frames),
                                .parameter_bytes = std::ssize(stream_.parameters),
                                .damage_bytes = std::ssize(damage_),
                                .end_seconds = last + gap,
                                // A tick as long as a frame is exact.
                                .tolerance = 1e-6 + (tick < gap / 8 ? tick : 0),
                                .height = stream_.height,
                                .width = stream_.width,
                                .orientation = stream_.orientation,
                                .delay = reordering()};
    sink_(std::as_bytes(std::span(packets_)));
    sink_(std::as_bytes(std::span(frames)));
    sink_(as_bytes(stream_.parameters));
    sink_(as_bytes(damage_));
    sink_(std::as_bytes(std::span(&footer, 1)));
  }

  const ffmpeg::Input& input_;
  std::optional<int> chosen_stream_;
  const storage::Sink& sink_;
  Progress progress_;

  ffmpeg::VideoStream stream_;
  std::vector<PacketEntry> packets_;
  std::vector<Ticks> ticks_;
  /// The packet of each frame.
  std::vector<std::int32_t> order_;
  std::string damage_;
  std::int64_t copied_bytes_ = 0;
  std::string window_;
};

}  // namespace

void write_video_index(const ffmpeg::Input& input, std::optional<int> stream,
                       const storage::Sink& sink) {
  Indexer(input, stream, sink).run();
}

}  // namespace feedline::media
