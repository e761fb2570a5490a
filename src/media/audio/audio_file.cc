#include "media/audio/audio_file.h"

#include <algorithm>
#include <cmath>

#include "containers/signature.h"
#include "core/error.h"
#include "core/settings.h"
#include "media/audio/joined.h"
#include "media/audio/samples.h"

namespace feedline::media {
namespace {

constexpr std::int64_t kHeadBytes = 512;
constexpr std::int64_t kDecodeFrames = 1 << 16;
constexpr double kEndlessFrames = 0x1p50;

/// An ID3 tag may also stand before other formats.
bool is_mp3(const EncodedAudio& file, std::string_view head) {
  if (!head.starts_with("ID3") || head.size() < 10) return is_mpeg_audio_frame(head);
  std::int64_t tag_bytes = 0;
  for (const char part : head.substr(6, 4)) tag_bytes = tag_bytes << 7 | (part & 0x7F);
  const std::string next = file.peek(10 + tag_bytes, 4);
  return is_mpeg_audio_frame(next) ||
         !(next == "fLaC" || next == "RIFF" || next.starts_with('\xFF'));
}

std::unique_ptr<AudioDecoder> open_decoder(const EncodedAudio& file) {
  const std::string head = file.peek(0, kHeadBytes);
  auto decoder = head.starts_with("OggS")   ? open_ogg(file)
                 : head.starts_with("RIFF") ? open_wav(file, head)
                 : is_mp3(file, head)       ? open_mp3(file)
                                            : open_with_sndfile(file);
  if (decoder) return decoder;
  // What is plainly something else stays bad data, whether or not FFmpeg is installed.
  const std::string what = describe_content(head);
  if (!looks_like_audio(head) && !what.ends_with(" video") && !what.ends_with(" audio") &&
      !what.starts_with("data "))
    fail<DataError>("not audio: it is {}", what);
  return open_with_ffmpeg(file);
}

/// To the nearest frame, since 4.012 * 16000 falls just short of 64192. A half goes down.
std::int64_t frames_in(double seconds, int rate) {
  return static_cast<std::int64_t>(std::min(seconds * rate + 0.499, kEndlessFrames));
}

}  // namespace

bool looks_like_audio(std::string_view head) {
  const std::string_view form = head.size() >= 12 ? head.substr(8, 4) : "";
  const auto starts = [&](std::string_view magic) { return head.starts_with(magic); };
  return form == "WAVE" || form == "AIFF" || form == "AIFC" || form == "M4A " || starts("fLaC") ||
         (starts("OggS") && head.substr(0, 64).find("theora") == std::string_view::npos) ||
         starts("NIST_1A") || starts(".snd") || starts("caff") || starts("ID3") ||
         starts("#!AMR") || is_mpeg_audio_frame(head);
}

AudioFile::AudioFile(EncodedAudio file)
    : file_(std::move(file)), decoder_(open_decoder(file_)), header_(decoder_->header()) {
  if (header_.rate < 1 || header_.rate > kHighestRate || header_.channels < 1)
    fail<DataError>("its header states {} channels at {} Hz", header_.channels, header_.rate);
}

double AudioFile::seconds() { return static_cast<double>(count_frames(*decoder_)) / rate(); }

Tensor AudioFile::read(std::int64_t first, std::int64_t count) {
  const int channels = header_.channels;
  if (header_.frames) {
    count = std::clamp<std::int64_t>(*header_.frames - first, 0, count);
    Tensor frames = Tensor::empty(DType::float32, {count, channels});
    const std::int64_t got = count > 0 ? decoder_->read(first, frames.span<float>()) : 0;
    if (got < count)
      fail<DataError>(
          "the file is damaged or cut short: it has fewer than the {} samples it states",
          *header_.frames);
    return frames;
  }
  std::vector<float> samples;
  for (std::int64_t done = 0; done < count;) {
    const std::int64_t wanted = std::min(count - done, kDecodeFrames);
    checked_sample_bytes(done * channels, sizeof(float));
    samples.resize((done + wanted) * channels);
    const std::int64_t got =
        decoder_->read(first + done, std::span(samples).subspan(done * channels));
    done += got;
    if (got < wanted) count = done;
  }
  return Tensor::copy_of(DType::float32, {count, channels}, samples.data());
}

Tensor AudioFile::decode(const audio::DecodeOptions& options) {
  const std::int64_t first = frames_in(options.offset, rate());
  const std::int64_t count = frames_in(options.duration.value_or(kEndlessFrames), rate());
  Tensor samples = read(first, count);
  if (first > 0 && count > 0 && samples.shape()[0] == 0)
    fail<DataError>("the offset of {} s lies past the audio's end", options.offset);
  if (options.downmix) samples = downmix(samples);
  if (options.sample_rate)
    samples = resample_audio(samples, rate(), *options.sample_rate, options.quality);
  return at_full_scale(samples, options.dtype);
}

Feature decoded_feature(const audio::DecodeOptions& options) {
  require(is_sample_type(options.dtype), "dtype must be float32, int16 or int32, not {}",
          to_string(options.dtype));
  require(options.offset >= 0, "offset must not be negative, got {}", options.offset);
  require(options.duration.value_or(0) >= 0, "duration must not be negative");
  check_quality(options.quality);
  if (options.sample_rate) check_rate("sample_rate", *options.sample_rate);
  return {.dtype = options.dtype,
          .shape = options.downmix ? Shape{kVariable} : Shape{kVariable, kVariable},
          .sample_rate = options.sample_rate.value_or(0)};
}

}  // namespace feedline::media
