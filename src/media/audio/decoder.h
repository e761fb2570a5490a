#pragma once

#include <feedline/file_system.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "containers/array/stored.h"
#include "core/hash.h"

namespace feedline::media {

struct ByteRange {
  std::int64_t begin;
  std::int64_t end;
};

/// An audio file, of which only the parts that are needed are read.
struct EncodedAudio {
  std::int64_t size;
  ReadBytes read;
  /// Changes with the file, and keys its index in the cache. Empty for bytes in memory.
  std::function<Hash()> identity{};

  /// `bytes` must outlive the result.
  static EncodedAudio of(std::span<const std::byte> bytes);
  /// `file` must outlive the result.
  static EncodedAudio of(const File& file);

  /// Up to `count` bytes; fewer at the end.
  std::string peek(std::int64_t offset, std::int64_t count) const;
  /// Those ranges, one after another.
  EncodedAudio spliced(std::vector<ByteRange> ranges) const;
};

/// An open audio file, for one thread. A frame is one sample of each channel.
class AudioDecoder {
 public:
  struct Header {
    int rate = 0;
    int channels = 0;
    /// None if only decoding all of the file can tell.
    std::optional<std::int64_t> frames{};
    /// The time stamp of the first frame, on the clock that a video's tracks share.
    double start_seconds = 0;
  };

  AudioDecoder() = default;
  AudioDecoder(const AudioDecoder&) = delete;
  AudioDecoder& operator=(const AudioDecoder&) = delete;
  virtual ~AudioDecoder() = default;

  virtual Header header() const = 0;
  /// Fills `out` with the frames from `first` on, and returns their number, which is smaller only
  /// at the audio's end. Calls go forwards. Damage is a DataError.
  virtual std::int64_t read(std::int64_t first, std::span<float> out) = 0;
};

// What `file` reads must outlive the decoder. These are null for a format that they lack.
std::unique_ptr<AudioDecoder> open_with_sndfile(const EncodedAudio& file);
std::unique_ptr<AudioDecoder> open_mp3(const EncodedAudio& file);
std::unique_ptr<AudioDecoder> open_ogg(const EncodedAudio& file);
std::unique_ptr<AudioDecoder> open_wav(const EncodedAudio& file, std::string_view head);
/// Throws instead.
std::unique_ptr<AudioDecoder> open_with_ffmpeg(const EncodedAudio& file);

}  // namespace feedline::media
