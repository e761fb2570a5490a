#include <array>
#include <cstring>

#include "container.h"
#include "parameters.h"

namespace feedline::media::ffmpeg {
namespace {

constexpr double kUsualFps = 25;

std::string parameters_of(const AVCodecParameters& codec) {
  const Parameters numbers = {codec.codec_id,    codec.codec_tag,   codec.height,
                              codec.width,       codec.format,      codec.bits_per_coded_sample,
                              codec.color_range, codec.color_space, codec.field_order,
                              codec.video_delay};
  std::string bytes(reinterpret_cast<const char*>(&numbers), sizeof numbers);
  return bytes.append(codec.extradata, codec.extradata + codec.extradata_size);
}

const std::uint8_t* display_matrix(const AVStream& stream) {
#if LIBAVFORMAT_VERSION_MAJOR >= 61
  const AVPacketSideData* found =
      av_packet_side_data_get(stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data,
                              AV_PKT_DATA_DISPLAYMATRIX);
  return found != nullptr ? found->data : nullptr;
#else
  return av_stream_get_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, nullptr);
#endif
}

/// The nearest quarter turn, with any mirroring.
int orientation_of(const AVStream& stream) {
  const std::uint8_t* stored = display_matrix(stream);
  if (stored == nullptr) return 1;
  // Pixel (x, y) is shown at (a x + c y, b x + d y).
  std::array<std::int32_t, 5> matrix{};
  std::memcpy(matrix.data(), stored, sizeof matrix);
  const auto [a, b, unused, c, d] = matrix;
  const bool turns = std::llabs(b) > std::llabs(a);
  const bool mirrors_across = (turns ? c : a) < 0;
  const bool mirrors_down = (turns ? b : d) < 0;
  return (turns ? 5 : 1) + (mirrors_down ? 3 - int{mirrors_across} : int{mirrors_across});
}

/// Other codecs have packets with two frames or none, a field may have a packet of its own, and AVI
/// has no times to show frames at.
bool has_frame_packets(const AVFormatContext& format, const AVCodecParameters& codec) {
  const AVCodecDescriptor* about = avcodec_descriptor_get(codec.codec_id);
  if (about != nullptr && (about->props & AV_CODEC_PROP_INTRA_ONLY) != 0) return true;
  const AVCodecID id = codec.codec_id;
  return (id == AV_CODEC_ID_H264 || id == AV_CODEC_ID_HEVC || id == AV_CODEC_ID_VP9 ||
          id == AV_CODEC_ID_AV1) &&
         (codec.field_order == AV_FIELD_PROGRESSIVE || codec.field_order == AV_FIELD_UNKNOWN) &&
         std::string_view(format.iformat->name) != "avi";
}

class VideoDemuxer final : public Demuxer {
 public:
  VideoDemuxer(Input input, std::optional<int> index)
      : input_size_(input.size), container_(std::move(input), AVMEDIA_TYPE_VIDEO, index) {
    AVStream& stream = container_.stream();
    const AVCodecParameters& codec = *stream.codecpar;
    const AVRational fps = av_guess_frame_rate(&container_.format(), &stream, nullptr);
    stream_ = {.parameters = parameters_of(codec),
               .height = codec.height,
               .width = codec.width,
               .orientation = orientation_of(stream),
               .tick_numerator = stream.time_base.num,
               .tick_denominator = stream.time_base.den,
               .fps = fps.num > 0 && fps.den > 0 ? av_q2d(fps) : kUsualFps,
               .has_frame_packets = has_frame_packets(container_.format(), codec),
               .reorders = codec.video_delay > 0,
               .may_be_joined = (container_.format().iformat->flags & AVFMT_TS_DISCONT) != 0};
  }

  const VideoStream& stream() const override { return stream_; }

  std::optional<Packet> next() override {
    do {
      if (!container_.read(*packet_)) return std::nullopt;
    } while (packet_->size == 0);
    static_assert(kNoTime == AV_NOPTS_VALUE);
    return Packet{.bytes = std::as_bytes(std::span(packet_->data, packet_->size)),
                  .update = update(),
                  .position = packet_->pos,
                  .pts = packet_->pts,
                  .dts = packet_->dts,
                  .is_key = (packet_->flags & AV_PKT_FLAG_KEY) != 0,
                  .is_hidden = (packet_->flags & AV_PKT_FLAG_DISCARD) != 0};
  }

  std::string damage() const override {
    if (!container_.damage().empty()) return container_.damage();
    // A file that was cut between two packets ends without a complaint.
    AVStream* stream = &container_.stream();
    const AVIndexEntry* last =
        avformat_index_get_entry(stream, avformat_index_get_entries_count(stream) - 1);
    if (last == nullptr || last->pos <= input_size_ - last->size) return {};
    return fmt::format("it is cut short: it ends at byte {}, but has a frame at byte {}",
                       input_size_, last->pos);
  }

 private:
  /// The kind of side data in one byte, and then that data.
  std::span<const std::byte> update() {
    update_.clear();
    for (const AVPacketSideDataType kind : {AV_PKT_DATA_NEW_EXTRADATA, AV_PKT_DATA_PALETTE}) {
      std::size_t size = 0;
      const std::uint8_t* data = av_packet_get_side_data(packet_.get(), kind, &size);
      if (data != nullptr) update_.assign(1, static_cast<char>(kind)).append(data, data + size);
    }
    return std::as_bytes(std::span(update_));
  }

  std::int64_t input_size_;
  Container container_;
  VideoStream stream_;
  PacketPtr packet_{allocated(av_packet_alloc())};
  std::string update_;
};

}  // namespace

std::unique_ptr<Demuxer> open_video(Input input, std::optional<int> stream) {
  return std::make_unique<VideoDemuxer>(std::move(input), stream);
}

}  // namespace feedline::media::ffmpeg
