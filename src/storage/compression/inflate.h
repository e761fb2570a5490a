#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

struct inflate_state;

namespace feedline::storage {

enum class Compression : std::uint8_t { none, gzip, zlib, deflate, zstd };

/// Finds gzip and zstd. The other two have no signature to speak of.
Compression sniff_compression(std::string_view head);

enum class StreamEnd : std::uint8_t { complete, cut_short, damaged };

/// "the compressed stream is cut short", and the like.
std::string_view describe(StreamEnd end);

/// Inflates what `next` gives, until that is empty, and hands `write` all that can be had. Streams
/// that follow one another count as one.
StreamEnd inflate(Compression compression, const std::function<std::string_view()>& next,
                  const std::function<void(std::string_view)>& write);

/// For a whole stream in memory. Damage, or a result past `max_sample_bytes`, is a DataError.
std::string inflate(Compression compression, std::string_view compressed);

/// The start of what the start of a stream holds.
std::string inflate_head(Compression compression, std::string_view head);

/// Inflates one zlib stream, only as far as it is read. For one thread.
class ZlibReader {
 public:
  /// `compressed` must outlive it.
  explicit ZlibReader(std::string_view compressed);
  ZlibReader(const ZlibReader&) = delete;
  ZlibReader& operator=(const ZlibReader&) = delete;
  ~ZlibReader();

  /// Fills `out`, unless the stream or its bytes end first, and returns how much it wrote. Damage
  /// is a DataError.
  std::size_t read(std::span<std::byte> out);

 private:
  std::string_view rest_;
  std::unique_ptr<inflate_state> state_;
};

std::uint32_t crc32c(std::string_view bytes);
/// The checksum of gzip and zip.
std::uint32_t crc32(std::string_view bytes, std::uint32_t so_far = 0);

}  // namespace feedline::storage
