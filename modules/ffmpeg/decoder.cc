#include <algorithm>
#include <cstring>

#include "nal_units.h"
#include "nvdec.h"
#include "parameters.h"
#include "planes.h"

namespace feedline::media::ffmpeg {
namespace {

constexpr std::string_view kFailure = "it cannot be decoded";
constexpr int kLongestDelay = 16;

class CodecDecoder final : public Decoder {
 public:
  CodecDecoder(std::string_view parameters, std::optional<Hardware> hardware)
      : extra_(parameters.substr(sizeof(Parameters))) {
    if (hardware) nvdec_.emplace(*hardware);
    std::memcpy(&given_, parameters.data(), sizeof given_);
    if (is(AV_CODEC_ID_H264) || is(AV_CODEC_ID_HEVC)) units_.emplace(is(AV_CODEC_ID_HEVC), extra_);
  }

  void restart(int delay) override {
    const Log log;
    // These two can be made to forget the parameters that another stream has sent them.
    if (codec_ && (is(AV_CODEC_ID_H264) || is(AV_CODEC_ID_HEVC)) && !extra_.empty()) {
      avcodec_flush_buffers(codec_.get());
      codec_->max_pixels = max_pixels();
      is_reused_ = true;
    } else {
      open(log);
    }
    if (is(AV_CODEC_ID_H264))
      codec_->has_b_frames = std::min(std::max(delay, given_.delay), kLongestDelay);
    is_first_ = true;
  }

  void send(const Packet& packet, std::int64_t tag, bool wanted) override {
    const Log log;
    std::string_view bytes(reinterpret_cast<const char*>(packet.bytes.data()), packet.bytes.size());
    const std::optional<std::string> essential =
        units_ ? units_->without_needless_sei(bytes) : std::nullopt;
    if (essential) bytes = *essential;
    // An empty packet would end the stream.
    if (bytes.empty()) return;
    av_packet_unref(packet_.get());
    log.check(av_new_packet(packet_.get(), static_cast<int>(bytes.size())), kFailure);
    std::ranges::copy(bytes, packet_->data);
    packet_->pts = tag;
    packet_->flags = packet.is_key ? AV_PKT_FLAG_KEY : 0;
    if (!packet.update.empty()) {
      attach(static_cast<AVPacketSideDataType>(packet.update[0]), packet.update.subspan(1));
    } else if (is_first_ && is_reused_) {
      attach(AV_PKT_DATA_NEW_EXTRADATA, std::as_bytes(std::span(extra_)));
    }
    // Begun elsewhere than at an IDR frame, H.264 rightly misses earlier frames. Damage then still
    // shows in the frames' flags, provided that none is skipped.
    if (is_first_) is_strict_ = !is(AV_CODEC_ID_H264) || (units_ && units_->is_idr(bytes));
    is_first_ = false;
    codec_->err_recognition = AV_EF_CRCCHECK | (is_strict_ ? AV_EF_EXPLODE : 0);
    codec_->skip_frame = !wanted && can_skip() ? AVDISCARD_NONREF : AVDISCARD_DEFAULT;
    const int result = avcodec_send_packet(codec_.get(), packet_.get());
    if (nvdec_) nvdec_->check(*codec_, log);
    log.check(result, kFailure);
    // HEVC makes up a frame that it misses, and only logs that.
    if (log.error().starts_with("Could not find ref")) fail("{}: {}", kFailure, log.error());
  }

  void finish() override {
    const Log log;
    log.check(avcodec_send_packet(codec_.get(), nullptr), kFailure);
  }

  std::optional<std::int64_t> receive() override {
    const Log log;
    const int result = avcodec_receive_frame(codec_.get(), frame_.get());
    if (nvdec_) nvdec_->check(*codec_, log);
    if (result == AVERROR(EAGAIN) || result == AVERROR_EOF) return std::nullopt;
    log.check(result, kFailure);
    if (frame_->decode_error_flags != 0 || (frame_->flags & AV_FRAME_FLAG_CORRUPT) != 0)
      fail("{}: it or a frame that it builds on is damaged", kFailure);
    return frame_->pts;
  }

  Planes planes() override { return nvdec_ ? Nvdec::view(*frame_) : viewer_.view(*frame_); }

 private:
  bool is(AVCodecID codec) const { return given_.codec == codec; }

  /// With several temporal layers, HEVC's higher ones build on frames that count as unused.
  bool can_skip() const {
    constexpr std::size_t kLayersAt = 21;
    const bool one_layer =
        extra_.size() > kLayersAt && extra_[0] == 1 && ((extra_[kLayersAt] >> 3) & 7) == 1;
    return is_strict_ && (is(AV_CODEC_ID_H264) || (is(AV_CODEC_ID_HEVC) && one_layer));
  }

  void open(const Log& log) {
    codec_.reset();
    const auto id = static_cast<AVCodecID>(given_.codec);
    CodecPtr codec = nvdec_ ? nvdec_->new_decoder(id) : new_decoder(id);
    codec->codec_tag = given_.codec_tag;
    codec->height = given_.height;
    codec->width = given_.width;
    codec->pix_fmt = static_cast<AVPixelFormat>(given_.pixel_format);
    codec->bits_per_coded_sample = given_.bits_per_coded_sample;
    codec->color_range = static_cast<AVColorRange>(given_.color_range);
    codec->colorspace = static_cast<AVColorSpace>(given_.color_space);
    codec->field_order = static_cast<AVFieldOrder>(given_.field_order);
    codec->max_pixels = max_pixels();
    // Otherwise a crop on the left is left undone.
    codec->flags |= AV_CODEC_FLAG_UNALIGNED;
    if (!extra_.empty()) {
      codec->extradata = static_cast<std::uint8_t*>(
          allocated(av_mallocz(extra_.size() + AV_INPUT_BUFFER_PADDING_SIZE)));
      codec->extradata_size = static_cast<int>(extra_.size());
      std::ranges::copy(extra_, codec->extradata);
    }
    log.check(avcodec_open2(codec.get(), nullptr, nullptr), kFailure);
    codec_ = std::move(codec);
  }

  void attach(AVPacketSideDataType kind, std::span<const std::byte> data) {
    std::memcpy(allocated(av_packet_new_side_data(packet_.get(), kind, data.size())), data.data(),
                data.size());
  }

  Parameters given_{};
  std::string extra_;
  std::optional<NalUnits> units_;
  std::optional<Nvdec> nvdec_;
  CodecPtr codec_;
  PacketPtr packet_{allocated(av_packet_alloc())};
  FramePtr frame_{allocated(av_frame_alloc())};
  PlaneViewer viewer_;
  bool is_reused_ = false;
  bool is_first_ = true;
  bool is_strict_ = true;
};

}  // namespace

std::unique_ptr<Decoder> open_decoder(std::string_view parameters,
                                      std::optional<Hardware> hardware) {
  return std::make_unique<CodecDecoder>(parameters, hardware);
}

}  // namespace feedline::media::ffmpeg
