#include "media/ffmpeg.h"

#include <fmt/core.h>

#include "media/audio/decoder.h"
#include "media/audio/seek_table.h"

namespace feedline::media {
namespace {

class Track final : public AudioDecoder {
 public:
  explicit Track(EncodedAudio file) : file_(std::move(file)), stream_(open()) {}

  Header header() const override {
    return {stream_->rate(), stream_->channels(), std::nullopt, stream_->start_seconds()};
  }

  std::int64_t read(std::int64_t first, std::span<float> out) override {
    if (position_ == 0 && first > 0 && deserves_index(file_)) seek_near(first);
    if (first > position_) position_ += stream_->skip(first - position_);
    const std::int64_t count = first == position_ ? stream_->read(out) : 0;
    position_ += count;
    return count;
  }

 private:
  std::unique_ptr<ffmpeg::AudioStream> open() const {
    return ffmpeg::module().open_audio({file_.size, file_.read});
  }

  void seek_near(std::int64_t first) {
    const SeekTable<ffmpeg::SeekPoint> points(
        file_, fmt::format("ffmpeg {} 1", ffmpeg::module().version()),
        [&] { return open()->list_seek_points(); });
    const std::int64_t after =
        points.first_where([&](const auto& point) { return point.frame > first; });
    if (after < 2) return;
    const ffmpeg::SeekPoint target = points[after - 1];
    if (stream_->seek(points[after - 2], target)) {
      position_ = target.frame;
    } else {
      stream_ = open();
    }
  }

  EncodedAudio file_;
  std::unique_ptr<ffmpeg::AudioStream> stream_;
  std::int64_t position_ = 0;
};

}  // namespace

std::unique_ptr<AudioDecoder> open_with_ffmpeg(const EncodedAudio& file) {
  return std::make_unique<Track>(file);
}

}  // namespace feedline::media
