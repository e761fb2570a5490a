#pragma once

#include <feedline/audio.h>
#include <feedline/slot.h>

#include <memory>
#include <string_view>

#include "media/audio/decoder.h"

namespace feedline::media {

/// Whether a file's first bytes are those of a format that holds just audio.
bool looks_like_audio(std::string_view head);

/// An audio file in any format, for one thread. Bad data is a DataError.
class AudioFile {
 public:
  explicit AudioFile(EncodedAudio file);
  AudioFile(const AudioFile&) = delete;
  AudioFile& operator=(const AudioFile&) = delete;

  int rate() const { return header_.rate; }

  // Only one of these two may be called, and only once.
  double seconds();
  /// `options` have passed `decoded_feature`.
  Tensor decode(const audio::DecodeOptions& options);

 private:
  /// float32 (frames, channels); fewer frames at the end.
  Tensor read(std::int64_t first, std::int64_t count);

  EncodedAudio file_;
  std::unique_ptr<AudioDecoder> decoder_;
  AudioDecoder::Header header_;
};

/// What `AudioFile::decode` gives. Throws an OptionError if an option is out of range.
Feature decoded_feature(const audio::DecodeOptions& options);

}  // namespace feedline::media
