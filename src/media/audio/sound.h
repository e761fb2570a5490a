#pragma once

#include <feedline/audio.h>
#include <feedline/slot.h>

#include <memory>
#include <string_view>

#include "media/audio/decoder.h"

namespace feedline::media {

/// Whether a file's first bytes are those of a format that holds just sound.
bool looks_like_sound(std::string_view head);

/// A sound file in any format, for one thread. Bad data is a DataError.
class Sound {
 public:
  explicit Sound(EncodedSound file);
  Sound(const Sound&) = delete;
  Sound& operator=(const Sound&) = delete;

  int rate() const { return header_.rate; }

  // Only one of these two may be called, and only once.
  double seconds();
  /// `options` have passed `decoded_feature`.
  Tensor decode(const audio::DecodeOptions& options);

 private:
  /// float32 (frames, channels); fewer frames at the end.
  Tensor read(std::int64_t first, std::int64_t count);

  EncodedSound file_;
  std::unique_ptr<SoundDecoder> decoder_;
  SoundDecoder::Header header_;
};

/// What `Sound::decode` gives. Throws an OptionError if an option is out of range.
Feature decoded_feature(const audio::DecodeOptions& options);

}  // namespace feedline::media
