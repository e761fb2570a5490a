#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "container.h"

extern "C" {
#include <libswresample/swresample.h>
}

namespace feedline::media::ffmpeg {
namespace {

/// How many packets a decoder needs to warm up. An MP3 frame's bits may begin far before it.
constexpr std::int64_t kLeadPackets = 32;

bool has_equal_packets(AVCodecID codec) {
  return codec == AV_CODEC_ID_AAC || codec == AV_CODEC_ID_MP3 || codec == AV_CODEC_ID_MP2 ||
         codec == AV_CODEC_ID_AC3;
}

/// Whether what it decodes after a short lead-in is what a straight decode gives.
bool can_start_anywhere(AVCodecID codec) {
  const bool is_pcm = codec >= AV_CODEC_ID_FIRST_AUDIO && codec < AV_CODEC_ID_ADPCM_IMA_QT;
  return has_equal_packets(codec) || is_pcm || codec == AV_CODEC_ID_OPUS ||
         codec == AV_CODEC_ID_VORBIS || codec == AV_CODEC_ID_EAC3 || codec == AV_CODEC_ID_FLAC ||
         codec == AV_CODEC_ID_ALAC || codec == AV_CODEC_ID_WAVPACK;
}

/// At 48 kHz, from the table of contents of RFC 6716, section 3.1.
std::int64_t opus_frames(std::span<const std::uint8_t> packet) {
  const int mode = packet[0] >> 3;
  const int each = mode < 12   ? std::array{480, 960, 1920, 2880}[mode % 4]
                   : mode < 16 ? 480 << (mode % 2)
                               : 120 << (mode % 4);
  const int code = packet[0] & 3;
  return std::int64_t{each} * (code == 0           ? 1
                               : code < 3          ? 2
                               : packet.size() > 1 ? packet[1] & 63
                                                   : 0);
}

/// Whether it is cut, or changes the decoder's parameters.
bool is_special(const AVPacket& packet) {
  return (packet.flags & AV_PKT_FLAG_DISCARD) != 0 ||
         std::ranges::any_of(
             std::span(packet.side_data, packet.side_data_elems),
             [](const auto& data) { return data.type != AV_PKT_DATA_MPEGTS_STREAM_ID; });
}

/// Positions come from counting samples, since time stamps are often rounded or guessed.
class DecodedAudio final : public AudioStream {
 public:
  explicit DecodedAudio(Input input)
      : container_(std::move(input), AVMEDIA_TYPE_AUDIO, std::nullopt),
        codec_(new_decoder(container_.stream().codecpar->codec_id)) {
    const Log log;
    log.check(avcodec_parameters_to_context(codec_.get(), container_.stream().codecpar), kFailure);
    codec_->pkt_timebase = container_.stream().time_base;
    log.check(avcodec_open2(codec_.get(), nullptr, nullptr), kFailure);
    // Headers understate HE-AAC's rate and channels, so the first frame decides.
    rate_ = codec_->sample_rate;
    channels_ = codec_->ch_layout.nb_channels;
    if (decode_frame() && frame_->pts != AV_NOPTS_VALUE)
      start_seconds_ = static_cast<double>(frame_->pts) * av_q2d(codec_->pkt_timebase);
    if (rate_ <= 0 || channels_ <= 0) fail("its audio has no rate or no channels");
  }

  int rate() const override { return rate_; }
  int channels() const override { return channels_; }
  double start_seconds() const override { return start_seconds_; }

  std::int64_t skip(std::int64_t frames) override {
    std::int64_t done = 0;
    while (done < frames && has_samples()) {
      const std::int64_t count = std::min(frames - done, frame_->nb_samples - used_);
      used_ += count;
      done += count;
      done += drop_packets(frames - done);
    }
    return done;
  }

  std::int64_t read(std::span<float> out) override {
    const std::int64_t frames = std::ssize(out) / channels_;
    std::int64_t done = 0;
    while (done < frames && has_samples()) {
      if (samples_.empty()) interleave();
      const std::int64_t count = std::min(frames - done, frame_->nb_samples - used_);
      std::copy_n(&samples_[used_ * channels_], count * channels_, &out[done * channels_]);
      used_ += count;
      done += count;
    }
    return done;
  }

  std::vector<SeekPoint> list_seek_points() override {
    std::vector<SeekPoint> points;
    if (!can_start_anywhere(codec_->codec_id)) return points;
    std::int64_t position = frame_->nb_samples;
    std::int64_t last_ticks = kNoTime;
    while (const auto piece = pass_piece()) {
      if (piece->ticks != kNoTime && std::exchange(last_ticks, piece->ticks) >= piece->ticks)
        return {};
      if (piece->ticks != kNoTime &&
          (points.empty() || position - points.back().frame >= rate_ / 2))
        points.push_back(container_.seek_point(position, piece->ticks));
      position += piece->frames;
    }
    return points;
  }

  bool seek(const SeekPoint& lead_in, const SeekPoint& target) override {
    if (!container_.seek(lead_in)) return false;
    has_packet_ = false;
    at_end_ = false;
    avcodec_flush_buffers(codec_.get());
    bool has_lead_in = false;
    while (try_decode_frame() && frame_->pts <= target.ticks) {
      if (frame_->pts == target.ticks) return has_lead_in;
      has_lead_in = true;
    }
    return false;
  }

 private:
  /// What one packet decodes to.
  struct Piece {
    std::int64_t ticks;
    std::int64_t frames;
  };

  static constexpr std::string_view kFailure = "its audio cannot be decoded";

  bool has_samples() { return used_ < frame_->nb_samples || decode_frame(); }

  /// Has the next packet wait in `packet_`, unless there is none.
  bool peek_packet() {
    if (!has_packet_ && !at_end_) has_packet_ = container_.read(*packet_);
    at_end_ = !has_packet_;
    return has_packet_;
  }

  /// The frames in a packet, if they can be told without decoding it.
  std::optional<std::int64_t> known_frames(const AVPacket& packet) const {
    if (usual_frames_ == 0 || packet.size == 0 || is_special(packet)) return std::nullopt;
    if (codec_->codec_id == AV_CODEC_ID_OPUS)
      return opus_frames(std::span(packet.data, packet.size));
    return has_equal_packets(codec_->codec_id) ? std::optional(usual_frames_) : std::nullopt;
  }

  /// Passes over at most `frames`, less the packets that lead up to what follows.
  std::int64_t drop_packets(std::int64_t frames) {
    std::int64_t dropped = 0;
    while (peek_packet()) {
      const auto count = known_frames(*packet_);
      if (!count || frames - dropped - *count < kLeadPackets * std::max(*count, usual_frames_))
        break;
      has_packet_ = false;
      dropped += *count;
    }
    return dropped;
  }

  /// None at the end, or at damage.
  std::optional<Piece> pass_piece() {
    if (peek_packet()) {
      if (const auto count = known_frames(*packet_)) {
        has_packet_ = false;
        return Piece{packet_->pts, *count};
      }
    }
    if (!try_decode_frame()) return std::nullopt;
    return Piece{frame_->pts, frame_->nb_samples};
  }

  /// Damage is left for a straight read to report, which knows whether it matters.
  bool try_decode_frame() try { return decode_frame(); } catch (const std::exception&) {
    container_.rethrow();
    return false;
  }

  bool decode_frame() {
    const Log log;
    used_ = 0;
    samples_.clear();
    int result = avcodec_receive_frame(codec_.get(), frame_.get());
    while (result == AVERROR(EAGAIN)) {
      send_packet(log);
      result = avcodec_receive_frame(codec_.get(), frame_.get());
    }
    if (result == AVERROR_EOF) return false;
    log.check(result, kFailure);
    if (++frames_decoded_ == 1) {
      rate_ = frame_->sample_rate;
      channels_ = frame_->ch_layout.nb_channels;
      format_ = frame_->format;
    }
    // The first frames may have been trimmed, and so do not show the packets' length.
    if (frames_decoded_ == 3) usual_frames_ = frame_->nb_samples;
    if (frame_->sample_rate != rate_ || frame_->ch_layout.nb_channels != channels_ ||
        frame_->format != format_) {
      fail("its audio changes from {} channels at {} Hz to {} at {} Hz", channels_, rate_,
           frame_->ch_layout.nb_channels, frame_->sample_rate);
    }
    return true;
  }

  void send_packet(const Log& log) {
    if (!peek_packet()) {
      if (!container_.damage().empty()) fail("{}", container_.damage());
      log.check(avcodec_send_packet(codec_.get(), nullptr), kFailure);
      return;
    }
    has_packet_ = false;
    if (packet_->size > 0) log.check(avcodec_send_packet(codec_.get(), packet_.get()), kFailure);
  }

  void interleave() {
    const Log log;
    if (!converter_) {
      SwrContext* made = nullptr;
      log.check(swr_alloc_set_opts2(&made, &frame_->ch_layout, AV_SAMPLE_FMT_FLT, rate_,
                                    &frame_->ch_layout, static_cast<AVSampleFormat>(format_), rate_,
                                    0, nullptr),
                kFailure);
      converter_.reset(made);
      log.check(swr_init(made), kFailure);
    }
    samples_.resize(std::int64_t{frame_->nb_samples} * channels_);
    auto* out = reinterpret_cast<std::uint8_t*>(samples_.data());
    log.check(
        swr_convert(converter_.get(), &out, frame_->nb_samples,
                    const_cast<const std::uint8_t**>(frame_->extended_data), frame_->nb_samples),
        kFailure);
  }

  Container container_;
  PacketPtr packet_{allocated(av_packet_alloc())};
  bool has_packet_ = false;
  bool at_end_ = false;
  CodecPtr codec_;
  std::unique_ptr<SwrContext, Free<swr_free>> converter_;
  int rate_ = 0;
  int channels_ = 0;
  double start_seconds_ = 0;
  int format_ = AV_SAMPLE_FMT_NONE;

  FramePtr frame_{allocated(av_frame_alloc())};
  std::int64_t frames_decoded_ = 0;
  std::int64_t usual_frames_ = 0;
  std::int64_t used_ = 0;
  std::vector<float> samples_;  // Of `frame_`, once they are needed.
};

}  // namespace

std::unique_ptr<AudioStream> open_audio(Input input) {
  return std::make_unique<DecodedAudio>(std::move(input));
}

}  // namespace feedline::media::ffmpeg
