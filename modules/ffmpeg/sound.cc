#include <algorithm>
#include <deque>
#include <vector>

#include "container.h"

extern "C" {
#include <libswresample/swresample.h>
}

namespace feedline::media::ffmpeg {
namespace {

/// How many packets a decoder needs to settle. An MP3 frame's bits may begin far before it.
constexpr std::size_t kLeadPackets = 32;

bool has_equal_packets(AVCodecID codec) {
  return codec == AV_CODEC_ID_AAC || codec == AV_CODEC_ID_MP3 || codec == AV_CODEC_ID_MP2 ||
         codec == AV_CODEC_ID_AC3;
}

/// Positions come from counting samples, since time stamps are often rounded or guessed.
class DecodedSound final : public Sound {
 public:
  explicit DecodedSound(Input input)
      : container_(std::move(input), AVMEDIA_TYPE_AUDIO, std::nullopt),
        codec_(new_decoder(container_.stream().codecpar->codec_id)) {
    const Log log;
    log.check(avcodec_parameters_to_context(codec_.get(), container_.stream().codecpar), kFailure);
    codec_->pkt_timebase = container_.stream().time_base;
    log.check(avcodec_open2(codec_.get(), nullptr, nullptr), kFailure);
    // Headers understate HE-AAC's rate and channels, so the first frame decides.
    rate_ = codec_->sample_rate;
    channels_ = codec_->ch_layout.nb_channels;
    decode_frame();
    if (rate_ <= 0 || channels_ <= 0) fail("its sound has no rate or no channels");
  }

  int rate() const override { return rate_; }
  int channels() const override { return channels_; }

  std::int64_t skip(std::int64_t frames) override {
    std::int64_t done = 0;
    while (done < frames && has_samples()) {
      const std::int64_t count = std::min(frames - done, frame_->nb_samples - used_);
      used_ += count;
      done += count;
      // The first frame may have been trimmed, and so does not show the packets' length.
      if (frames_decoded_ > 1) done += drop_packets(frames - done);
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

 private:
  static constexpr std::string_view kFailure = "its sound cannot be decoded";

  bool has_samples() { return used_ < frame_->nb_samples || decode_frame(); }

  bool queue_packet() {
    PacketPtr packet(allocated(av_packet_alloc()));
    at_end_ = at_end_ || !container_.read(*packet);
    if (!at_end_) queue_.push_back(std::move(packet));
    return !at_end_;
  }

  /// Passes over at most `frames`, less the packets that lead up to what follows.
  std::int64_t drop_packets(std::int64_t frames) {
    if (!has_equal_packets(codec_->codec_id)) return 0;
    const std::int64_t each = frame_->nb_samples;
    std::int64_t dropped = 0;
    while ((frames - dropped) / each > std::int64_t{kLeadPackets} && queue_packet()) {
      if (queue_.size() <= kLeadPackets) continue;
      // Side data trims a packet.
      if (queue_.front()->side_data_elems > 0) break;
      queue_.pop_front();
      dropped += each;
    }
    return dropped;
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
    if (frame_->sample_rate != rate_ || frame_->ch_layout.nb_channels != channels_ ||
        frame_->format != format_) {
      fail("its sound changes from {} channels at {} Hz to {} at {} Hz", channels_, rate_,
           frame_->ch_layout.nb_channels, frame_->sample_rate);
    }
    return true;
  }

  void send_packet(const Log& log) {
    if (queue_.empty() && !queue_packet()) {
      if (!container_.damage().empty()) fail("{}", container_.damage());
      log.check(avcodec_send_packet(codec_.get(), nullptr), kFailure);
      return;
    }
    const PacketPtr packet = std::move(queue_.front());
    queue_.pop_front();
    if (packet->size > 0) log.check(avcodec_send_packet(codec_.get(), packet.get()), kFailure);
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
  std::deque<PacketPtr> queue_;
  bool at_end_ = false;
  CodecPtr codec_;
  std::unique_ptr<SwrContext, Free<swr_free>> converter_;
  int rate_ = 0;
  int channels_ = 0;
  int format_ = AV_SAMPLE_FMT_NONE;

  FramePtr frame_{allocated(av_frame_alloc())};
  std::int64_t frames_decoded_ = 0;
  std::int64_t used_ = 0;
  std::vector<float> samples_;  // Of `frame_`, once they are needed.
};

}  // namespace

std::unique_ptr<Sound> open_sound(Input input) {
  return std::make_unique<DecodedSound>(std::move(input));
}

}  // namespace feedline::media::ffmpeg
