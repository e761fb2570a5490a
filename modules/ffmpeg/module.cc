#include "av.h"

namespace feedline::media::ffmpeg {
namespace {

const Host* the_host = nullptr;

class Libraries final : public Module {
 public:
  std::uint64_t version() const override {
    return (std::uint64_t{avformat_version()} << 32) | avcodec_version();
  }
  std::unique_ptr<AudioStream> open_audio(Input input) const override {
    return ffmpeg::open_audio(std::move(input));
  }
  std::unique_ptr<Demuxer> open_video(Input input, std::optional<int> stream) const override {
    return ffmpeg::open_video(std::move(input), stream);
  }
  std::unique_ptr<Decoder> open_decoder(std::string_view parameters,
                                        std::optional<Hardware> hardware) const override {
    return ffmpeg::open_decoder(parameters, hardware);
  }
};

}  // namespace

const Host& host() { return *the_host; }

static_assert(kInterfaceVersion == 5, "the entry's name ends in the version");
extern "C" [[gnu::visibility("default")]] const Module* feedline_ffmpeg_5(const Host* host) {
  // Never destroyed, since threads may still decode while the process exits.
  static const auto* const libraries = new Libraries;
  the_host = host;
  Log::install();
  return libraries;
}

}  // namespace feedline::media::ffmpeg
