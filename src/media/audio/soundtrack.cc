#include "media/audio/soundtrack.h"

#include <feedline/audio.h>

#include <algorithm>
#include <cmath>

#include "media/audio/samples.h"

namespace feedline::media {

Soundtrack read_soundtrack(const EncodedAudio& file, double start, double seconds,
                           std::optional<int> rate) {
  const std::unique_ptr<AudioDecoder> track = open_with_ffmpeg(file);
  const AudioDecoder::Header header = track->header();
  const auto frames_of = [](double time, int hertz) {
    return static_cast<std::int64_t>(std::clamp(std::rint(time * hertz), -0x1p50, 0x1p50));
  };
  const int wanted_rate = rate.value_or(header.rate);
  const std::int64_t wanted = frames_of(seconds, wanted_rate);
  const std::int64_t first = frames_of(start - header.start_seconds, header.rate);
  const std::int64_t count = frames_of(std::ceil(1.0 * wanted * header.rate / wanted_rate), 1);

  const Tensor frames = Tensor::empty(DType::float32, {count, header.channels});
  std::ranges::fill(frames.span<float>(), 0.0F);
  if (const std::int64_t early = std::max<std::int64_t>(-first, 0); early < count)
    track->read(first + early, frames.span<float>().subspan(early * header.channels));
  const Tensor samples =
      resample_audio(downmix(frames), header.rate, wanted_rate, audio::DecodeOptions().quality);
  return {Tensor::copy_of(DType::float32, {wanted}, samples.data()), wanted_rate};
}

}  // namespace feedline::media
