#include <algorithm>
#include <cstring>
#include <utility>

#include "nal_units.h"
#include "nvdec.h"
#include "parameters.h"
#include "planes.h"

namespace feedline::media::ffmpeg {
namespace {

constexpr std::string_view kFailure = "it cannot be decoded";
constexpr int kLongestDelay = 16;
/// Each restart moves the tags up by this, so that frames from before can be told apart.
constexpr std::int64_t kTagsPerRun = std::int64_t{1} << 32;

/// Opening a codec under NVDEC creates a hardware decoder, which takes longer than decoding a clip.
/// So does flushing H.264, and draining it needs a flush afterwards. There, a restart at an IDR
/// frame just goes on, and copies of that frame push out what is held back.
class CodecDecoder final : public Decoder {
 public:
  CodecDecoder(std::string_view parameters, std::optional<Hardware> hardware)
      : extra_(parameters.substr(sizeof(Parameters))) {
    if (hardware) nvdec_.emplace(*hardware);
    std::memcpy(&given_, parameters.data(), sizeof given_);
    if (is(AV_CODEC_ID_H264) || is(AV_CODEC_ID_HEVC)) units_.emplace(is(AV_CODEC_ID_HEVC), extra_);
  }

  void restart(int delay, bool is_same_video) override {
    delay_ = std::min(std::max(delay, given_.delay), kLongestDelay);
    is_same_video_ = is_same_video && (is_same_video_ || !is_first_);
    is_first_ = true;
    first_tag_ += kTagsPerRun;
    paddings_left_ = 0;
  }

  void send(const Packet& packet, std::int64_t tag, bool wanted) override {
    const Log log;
    std::string_view bytes(reinterpret_cast<const char*>(packet.bytes.data()), packet.bytes.size());
    const std::optional<std::string> essential =
        units_ ? units_->without_needless_sei(bytes) : std::nullopt;
    if (essential) bytes = *essential;
    // An empty packet would end the stream.
    if (bytes.empty()) return;
    const bool is_idr =
        (is_first_ || packet.is_key) && is(AV_CODEC_ID_H264) && units_ && units_->is_idr(bytes);
    if (is_first_) begin_run(is_idr, log);
    av_packet_unref(packet_.get());
    log.check(av_new_packet(packet_.get(), static_cast<int>(bytes.size())), kFailure);
    std::ranges::copy(bytes, packet_->data);
    packet_->pts = first_tag_ + tag;
    packet_->flags = packet.is_key ? AV_PKT_FLAG_KEY : 0;
    if (!packet.update.empty()) {
      attach(static_cast<AVPacketSideDataType>(packet.update[0]), packet.update.subspan(1));
    } else if (is_first_ && is_reused_ && units_ && !extra_.empty()) {
      attach(AV_PKT_DATA_NEW_EXTRADATA, std::as_bytes(std::span(extra_)));
    }
    is_first_ = false;
    if (nvdec_ && is_idr) padding_.reset(allocated(av_packet_clone(packet_.get())));
    codec_->skip_frame = !wanted && can_skip() ? AVDISCARD_NONREF : AVDISCARD_DEFAULT;
    check(avcodec_send_packet(codec_.get(), packet_.get()), log);
    // HEVC makes up a frame that it misses, and only logs that.
    if (log.error().starts_with("Could not find ref")) fail("{}: {}", kFailure, log.error());
  }

  void finish() override {
    if (is_first_) return;
    if (padding_) {
      // Each may be only one field of a frame.
      paddings_left_ = 2 * (kLongestDelay + 1);
      return;
    }
    const Log log;
    can_go_on_ = false;
    check(avcodec_send_packet(codec_.get(), nullptr), log);
  }

  std::optional<std::int64_t> receive() override {
    if (is_first_) return std::nullopt;
    const Log log;
    while (next_frame(log)) {
      if (frame_->pts == padding_tag()) paddings_left_ = 0;
      if (frame_->pts >= 0 && frame_->pts < first_tag_) continue;
      if (frame_->decode_error_flags != 0 || (frame_->flags & AV_FRAME_FLAG_CORRUPT) != 0)
        fail("{}: it or a frame that it builds on is damaged", kFailure);
      return frame_->pts < 0 ? frame_->pts : frame_->pts - first_tag_;
    }
    return std::nullopt;
  }

  int hardware_decoders() const override { return nvdec_ ? nvdec_->decoders_created() : 0; }

  Planes planes() override { return nvdec_ ? Nvdec::view(*frame_) : viewer_.view(*frame_); }

 private:
  bool is(AVCodecID codec) const { return given_.codec == codec; }

  std::int64_t padding_tag() const { return first_tag_ - 1; }

  /// Throws unless `result` is a success. After a failure, the codec's state is not to be trusted.
  void check(int result, const Log& log) {
    const bool could_go_on = std::exchange(can_go_on_, false);
    is_broken_ = nvdec_.has_value();
    if (nvdec_) nvdec_->check(*codec_, result, log);
    is_broken_ = false;
    if (result != AVERROR(EAGAIN) && result != AVERROR_EOF) log.check(result, kFailure);
    can_go_on_ = could_go_on;
  }

  bool next_frame(const Log& log) {
    for (;; --paddings_left_) {
      const int result = avcodec_receive_frame(codec_.get(), frame_.get());
      check(result, log);
      if (result >= 0 || paddings_left_ == 0) return result >= 0;
      padding_->pts = padding_tag();
      check(avcodec_send_packet(codec_.get(), padding_.get()), log);
    }
  }

  /// Makes the codec ready for the first packet after a restart, as cheaply as is safe.
  void begin_run(bool is_idr, const Log& log) {
    padding_.reset();
    if (!codec_ || is_broken_ || !can_be_reused()) {
      open(log);
    } else {
      // A longer delay than before would make H.264 drop the IDR frame as out of order.
      if (nvdec_ && is_idr && can_go_on_ && delay_ <= codec_->has_b_frames) {
        while (next_frame(log)) av_frame_unref(frame_.get());
        delay_ = codec_->has_b_frames;
      } else {
        avcodec_flush_buffers(codec_.get());
      }
      codec_->max_pixels = max_pixels();
      is_reused_ = true;
    }
    can_go_on_ = true;
    if (is(AV_CODEC_ID_H264)) codec_->has_b_frames = delay_;
    // Begun elsewhere than at an IDR frame, H.264 rightly misses earlier frames. Damage then still
    // shows in the frames' flags, provided that none is skipped.
    is_strict_ = !is(AV_CODEC_ID_H264) || is_idr;
    codec_->err_recognition = AV_EF_CRCCHECK | (is_strict_ ? AV_EF_EXPLODE : 0);
  }

  /// Whether no parameter that earlier packets have sent to the codec can do harm.
  bool can_be_reused() const {
    // These two can be made to forget them.
    if (units_ && !extra_.empty()) return true;
    if (!nvdec_) return false;
    // The key frames of these three carry all parameters.
    if (is(AV_CODEC_ID_VP8) || is(AV_CODEC_ID_VP9) || is(AV_CODEC_ID_AV1)) return true;
    return is_same_video_ && codec_->height == given_.height && codec_->width == given_.width;
  }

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
    is_broken_ = is_reused_ = false;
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
  /// NVDEC has failed, and only a new codec will do.
  bool is_broken_ = false;
  /// It was neither drained nor given bad data.
  bool can_go_on_ = false;

  // Of the run since the last restart.
  int delay_ = 0;
  bool is_same_video_ = false;
  bool is_first_ = true;
  bool is_strict_ = true;
  std::int64_t first_tag_ = 0;
  /// Its latest IDR frame, under NVDEC.
  PacketPtr padding_;
  int paddings_left_ = 0;
};

}  // namespace

std::unique_ptr<Decoder> open_decoder(std::string_view parameters,
                                      std::optional<Hardware> hardware) {
  return std::make_unique<CodecDecoder>(parameters, hardware);
}

}  // namespace feedline::media::ffmpeg
