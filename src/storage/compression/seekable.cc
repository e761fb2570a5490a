#include "storage/compression/seekable.h"

#include <feedline/tensor.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <string>

#include "core/bytes.h"

namespace feedline::storage {
namespace {

using Point = SeekTable::Point;
using Points = std::optional<std::vector<Point>>;

constexpr std::int64_t kSnappyBlock = 1 << 16;
// The varint of a block's length.
constexpr std::int64_t kSnappyPrefix = 3;

/// The next eight bytes at any place, for a walk from front to back. Those past the end are 0.
class StoredWindow {
 public:
  StoredWindow(std::int64_t size, const SeekTable::ReadStored& read) : size_(size), read_(read) {}

  std::uint64_t at(std::int64_t offset) {
    if (offset + 8 > begin_ + std::ssize(bytes_)) {
      begin_ = offset;
      bytes_.assign(kBytes, '\0');
      const std::int64_t count = std::clamp<std::int64_t>(size_ - offset, 0, kBytes);
      if (count > 0) read_(offset, std::as_writable_bytes(std::span(bytes_)).first(count));
    }
    return load<std::uint64_t>(bytes_, offset - begin_);
  }

 private:
  static constexpr std::int64_t kBytes = 8 << 10;

  std::int64_t size_;
  const SeekTable::ReadStored& read_;
  std::int64_t begin_ = 0;
  std::string bytes_;
};

struct SnappyElement {
  Point size;
  /// 0 for a literal.
  std::int64_t distance = 0;
};

SnappyElement snappy_element(std::uint64_t bits) {
  const auto field = [&](int first, int count) {
    return static_cast<std::int64_t>(bits >> first & ((std::uint64_t{1} << count) - 1));
  };
  const std::int64_t length = field(2, 6) + 1;
  switch (bits & 3) {
    case 1: return {{field(2, 3) + 4, 2}, field(5, 3) << 8 | field(8, 8)};
    case 2: return {{length, 3}, field(8, 16)};
    case 3: return {{length, 5}, field(8, 32)};
    default: break;
  }
  const int length_bytes = static_cast<int>(std::max<std::int64_t>(length - 60, 0));
  const std::int64_t literal = length_bytes > 0 ? field(8, 8 * length_bytes) + 1 : length;
  return {{literal, 1 + length_bytes + literal}};
}

Points scan_snappy(Point sizes, StoredWindow& window) {
  Point at{0, 1};
  while (at.stored < 5 && (window.at(at.stored - 1) & 0x80) != 0) ++at.stored;
  std::vector<Point> points;
  while (at.stored < sizes.stored) {
    const std::int64_t within = at.plain % kSnappyBlock;
    if (within == 0) points.push_back(at);
    const SnappyElement element = snappy_element(window.at(at.stored));
    if (element.distance > within || within + element.size.plain > kSnappyBlock)
      return std::nullopt;
    at = {at.plain + element.size.plain, at.stored + element.size.stored};
  }
  if (at.plain != sizes.plain || at.stored != sizes.stored) return std::nullopt;
  points.push_back(at);
  return points;
}

Points scan_zstd(Point sizes, StoredWindow& window) {
  const std::uint64_t start = window.at(0);
  const std::uint64_t flags = start >> 32 & 0xFF;
  // A frame with a dictionary, or a checksum to verify, is decoded whole.
  if (static_cast<std::uint32_t>(start) != ZSTD_MAGICNUMBER || (flags & 7) != 0)
    return std::nullopt;
  const bool has_window = (flags & 0x20) == 0;
  const int size_bytes = flags >> 6 != 0 ? 1 << (flags >> 6) : int{!has_window};
  Point at{0, 5 + int{has_window} + size_bytes};
  std::vector<Point> points;
  for (bool is_last = false; !is_last;) {
    const std::uint64_t header = window.at(at.stored) & 0xFFFFFF;
    const auto length = static_cast<std::int64_t>(header >> 3);
    at.stored += 3;
    if ((header & 6) != 0 || at.stored + length > sizes.stored) return std::nullopt;
    if (length > 0) points.push_back(at);
    at = {at.plain + length, at.stored + length};
    is_last = (header & 1) != 0;
  }
  if (at.plain != sizes.plain || at.stored != sizes.stored) return std::nullopt;
  points.push_back(at);
  return points;
}

/// The point at or before a plain byte.
const Point* point_for(const std::vector<Point>& points, std::int64_t offset) {
  return &*std::prev(std::ranges::upper_bound(points, offset, {}, &Point::plain));
}

/// It overwrites the bytes before `stored` with the length that the library expects there.
void decode_snappy_block(std::span<std::byte> stored, std::span<std::byte> out) {
  const std::size_t size = out.size();
  const std::array<std::size_t, kSnappyPrefix> varint = {size | 0x80, size >> 7 | 0x80, size >> 14};
  std::byte* const start = stored.data() - kSnappyPrefix;
  std::ranges::transform(varint, start,
                         [](std::size_t part) { return static_cast<std::byte>(part); });
  decompress(Codec::snappy, as_text({start, stored.size() + kSnappyPrefix}), out);
}

}  // namespace

std::optional<SeekTable> SeekTable::scan(Codec codec, Point sizes, const ReadStored& read) {
  StoredWindow window(sizes.stored, read);
  Points points;
  if (codec == Codec::none && sizes.plain == sizes.stored) points = {{0, 0}, sizes};
  if (codec == Codec::snappy) points = scan_snappy(sizes, window);
  if (codec == Codec::zstd) points = scan_zstd(sizes, window);
  return points ? std::optional(SeekTable{codec, std::move(*points)}) : std::nullopt;
}

std::pair<std::int64_t, std::int64_t> SeekTable::extent(std::int64_t offset,
                                                        std::int64_t count) const {
  const Point* first = point_for(points, offset);
  const Point* last = point_for(points, offset + count - 1);
  if (codec == Codec::snappy) return {first->stored, last[1].stored};
  return {first->stored + offset - first->plain, last->stored + offset + count - last->plain};
}

void SeekTable::read(std::int64_t offset, std::span<std::byte> out,
                     const ReadStored& read_stored) const {
  const auto [begin, end] = extent(offset, std::ssize(out));
  if (codec == Codec::none) return read_stored(begin, out);
  const Tensor buffer = Tensor::empty(DType::uint8, {kSnappyPrefix + end - begin + kSnappyBlock});
  const std::span stored = buffer.bytes().subspan(kSnappyPrefix, end - begin);
  read_stored(begin, stored);

  for (const Point* point = point_for(points, offset); !out.empty(); ++point) {
    const std::int64_t skipped = offset - point->plain;
    const std::int64_t plain_bytes = point[1].plain - point->plain;
    const std::span part = out.first(std::min(plain_bytes - skipped, std::ssize(out)));
    if (codec == Codec::snappy) {
      const std::span block =
          stored.subspan(point->stored - begin, point[1].stored - point->stored);
      const std::span whole =
          std::ssize(part) == plain_bytes ? part : buffer.bytes().last(plain_bytes);
      decode_snappy_block(block, whole);
      if (whole.data() != part.data()) std::memcpy(part.data(), &whole[skipped], part.size());
    } else {
      std::memcpy(part.data(), &stored[point->stored + skipped - begin], part.size());
    }
    offset += std::ssize(part);
    out = out.subspan(part.size());
  }
}

}  // namespace feedline::storage
