#include "media/ffmpeg.h"

#include "media/audio/decoder.h"

namespace feedline::media {
namespace {

class Track final : public SoundDecoder {
 public:
  explicit Track(const EncodedSound& file)
      : sound_(ffmpeg::module().open_sound({file.size, file.read})) {}

  Header header() const override { return {sound_->rate(), sound_->channels()}; }

  std::int64_t read(std::int64_t first, std::span<float> out) override {
    if (first > position_) position_ += sound_->skip(first - position_);
    const std::int64_t count = first == position_ ? sound_->read(out) : 0;
    position_ += count;
    return count;
  }

 private:
  std::unique_ptr<ffmpeg::Sound> sound_;
  std::int64_t position_ = 0;
};

}  // namespace

std::unique_ptr<SoundDecoder> open_with_ffmpeg(const EncodedSound& file) {
  return std::make_unique<Track>(file);
}

}  // namespace feedline::media
