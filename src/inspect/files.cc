#include "inspect/files.h"

#include <feedline/array.h>
#include <feedline/image.h>

#include "containers/array/npy.h"
#include "containers/files/filters.h"
#include "containers/shard_files.h"
#include "containers/signature.h"
#include "core/bytes.h"
#include "core/error.h"
#include "media/audio/audio_file.h"
#include "media/video/clip.h"

namespace feedline::inspect {

std::optional<Kind> kind_of_file(std::string_view bytes) {
  if (media::image_format(bytes)) return Kind::image;
  if (media::looks_like_audio(bytes)) return Kind::audio;
  if (bytes.starts_with("\x93NUMPY")) return Kind::array;
  // AVIF and HEIC images lie in the same kind of box as videos do.
  const std::string what = media::describe_content(bytes);
  if (what.ends_with(" image")) return Kind::image;
  const bool is_avi = bytes.starts_with("RIFF") && bytes.find("AVI ") == 8;
  if (what.ends_with(" video") || is_avi || bytes.starts_with("\x1A\x45\xDF\xA3"))
    return Kind::clip;
  return std::nullopt;
}

std::optional<Kind> kind_of_name(std::string_view name) {
  if (name.ends_with(".gz") || name.ends_with(".zst")) return std::nullopt;
  if (has_ending(name, {".npy"})) return Kind::array;
  const auto kind = media_kind(name);
  if (!kind) return std::nullopt;
  return kind == MediaKind::image   ? Kind::image
         : kind == MediaKind::audio ? Kind::audio
                                    : Kind::clip;
}

Tensor decode_images(const Tensor& files, bool as_stored) {
  try {
    if (!as_stored) return run_op(image::decode(), files);
  } catch (const DataError&) {
    return decode_images(files, true);
  }
  return run_op(image::decode({.mode = image::Mode::unchanged}), files);
}

Tensor decode_array(const Tensor& file) {
  const std::string_view bytes = as_text(file.bytes());
  const media::StoredArray stored =
      media::read_npy_header(std::ssize(bytes), media::reading_from(bytes));
  return run_op(array::decode_npy(Feature{stored.dtype, stored.shape}), file);
}

Content decode_audio(std::string_view file) {
  media::AudioFile audio_file(media::EncodedAudio::of(as_bytes(file)));
  const Tensor samples = audio_file.decode({.downmix = false});
  return {Kind::audio, samples, samples.shape(), audio_file.rate()};
}

Content decode_video(std::string_view file, bool fully) {
  media::Video video(as_bytes(file), std::nullopt);
  if (!video.damage().empty()) fail<DataError>("{}", video.damage());
  const std::int64_t length = video.facts().frames;
  // Every frame is decoded whatever part of it is converted.
  const auto corner = [](image::Size /*size*/) { return media::Framing::whole(1); };
  const image::Size size = video.size(true);
  media::Clip clip(std::move(video), fully ? spread(length, length) : first_to_last(length),
                   fully ? media::Clip::Options{.framing = corner} : media::Clip::Options{},
                   nullptr);
  const Schema::Entry field{"frames", {DType::uint8, clip.shape()}};
  Slot frames(field);
  clip.write(frames);
  return {Kind::clip, frames.take(), {length, size.height, size.width, 3}};
}

}  // namespace feedline::inspect
