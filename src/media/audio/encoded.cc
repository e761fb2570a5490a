#include <algorithm>

#include "media/audio/decoder.h"

namespace feedline::media {

EncodedAudio EncodedAudio::of(std::span<const std::byte> bytes) {
  return {std::ssize(bytes), [bytes](std::int64_t offset, std::span<std::byte> out) {
            std::ranges::copy(bytes.subspan(offset, out.size()), out.begin());
          }};
}

EncodedAudio EncodedAudio::of(const File& file) {
  return {file.size(), std::bind_front(&File::read, &file), [&file] {
            return Hash().add(file.path()).add(file.size()).add(file.status().modified_ns);
          }};
}

std::string EncodedAudio::peek(std::int64_t offset, std::int64_t count) const {
  std::string bytes(std::clamp<std::int64_t>(size - offset, 0, count), '\0');
  if (!bytes.empty()) read(offset, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

EncodedAudio EncodedAudio::spliced(std::vector<ByteRange> ranges) const {
  std::vector<std::int64_t> ends;
  std::int64_t total = 0;
  ends.reserve(ranges.size());
  for (const ByteRange& range : ranges) ends.push_back(total += range.end - range.begin);
  EncodedAudio result{
      total, [read = read, ranges, ends](std::int64_t offset, std::span<std::byte> out) {
        for (auto i = std::ranges::upper_bound(ends, offset) - ends.begin(); !out.empty(); ++i) {
          const std::int64_t left = ends[i] - offset;
          const std::int64_t count = std::min(left, std::ssize(out));
          read(ranges[i].end - left, out.first(count));
          out = out.subspan(count);
          offset += count;
        }
      }};
  if (identity) {
    result.identity = [whole = identity, ranges = std::move(ranges)] {
      return whole().add(std::as_bytes(std::span(ranges)));
    };
  }
  return result;
}

}  // namespace feedline::media
