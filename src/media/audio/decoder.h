#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/hash.h"
#include "media/array/stored.h"

namespace feedline::storage {
class File;
}

namespace feedline::media {

struct ByteRange {
  std::int64_t begin;
  std::int64_t end;
};

/// A sound file, of which only the parts that are needed are read.
struct EncodedSound {
  std::int64_t size;
  ReadBytes read;
  /// Changes with the file, and keys its index in the cache. Empty for bytes in memory.
  std::function<Hash()> identity{};

  /// `bytes` must outlive the result.
  static EncodedSound of(std::span<const std::byte> bytes);
  /// `file` must outlive the result.
  static EncodedSound of(const storage::File& file);

  /// Up to `count` bytes; fewer at the end.
  std::string peek(std::int64_t offset, std::int64_t count) const;
  /// Those ranges, one after another.
  EncodedSound spliced(std::vector<ByteRange> ranges) const;
};

/// An open sound file, for one thread. A frame is one sample of each channel.
class SoundDecoder {
 public:
  struct Header {
    int rate = 0;
    int channels = 0;
    /// None if only decoding all of the file can tell.
    std::optional<std::int64_t> frames{};
  };

  SoundDecoder() = default;
  SoundDecoder(const SoundDecoder&) = delete;
  SoundDecoder& operator=(const SoundDecoder&) = delete;
  virtual ~SoundDecoder() = default;

  virtual Header header() const = 0;
  /// Fills `out` with the frames from `first` on, and returns their number, which is smaller only
  /// at the sound's end. Calls go forwards. Damage is a DataError.
  virtual std::int64_t read(std::int64_t first, std::span<float> out) = 0;
};

// What `file` reads must outlive the decoder. These are null for a format that they lack.
std::unique_ptr<SoundDecoder> open_with_sndfile(const EncodedSound& file);
std::unique_ptr<SoundDecoder> open_mp3(const EncodedSound& file);
std::unique_ptr<SoundDecoder> open_ogg(const EncodedSound& file);
std::unique_ptr<SoundDecoder> open_wav(const EncodedSound& file, std::string_view head);
/// Throws instead.
std::unique_ptr<SoundDecoder> open_with_ffmpeg(const EncodedSound& file);

}  // namespace feedline::media
