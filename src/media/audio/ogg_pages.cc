#include "media/audio/ogg_pages.h"

#include <isa-l/crc.h>

#include <map>

#include "core/bytes.h"

namespace feedline::media {
namespace {

constexpr std::string_view kCapture = "OggS";
constexpr std::int64_t kHeaderBytes = 27;
constexpr std::int64_t kLongestPage = 65307;
constexpr std::int64_t kWindowBytes = 256 << 10;
/// Each costs a checksum over as much as a whole page, so their number must be bounded.
constexpr int kMostFalseStarts = 1024;

struct Page {
  ByteRange bytes;
  std::int64_t granule;
  std::uint32_t serial;
  std::uint32_t number;
  bool is_first;
  bool is_last;
};

bool passes_checksum(std::string_view page) {
  constexpr std::size_t kChecksumAt = 22;
  // ISA-L inverts the sum before and after, which Ogg does not.
  std::uint32_t sum = UINT32_MAX;
  for (const std::string_view part :
       {page.substr(0, kChecksumAt), std::string_view("\0\0\0\0", 4), page.substr(kChecksumAt + 4)})
    sum = crc32_ieee(sum, reinterpret_cast<const unsigned char*>(part.data()), part.size());
  return ~sum == load<std::uint32_t>(page, kChecksumAt);
}

/// Finds the valid pages, and passes over all else.
class PageReader {
 public:
  explicit PageReader(const EncodedAudio& file) : file_(file) {}

  std::optional<Page> next() {
    while (position_ < file_.size && false_starts_ < kMostFalseStarts) {
      const std::string_view rest = bytes_ahead();
      if (const auto page = page_at(rest)) {
        position_ = page->bytes.end;
        return page;
      }
      false_starts_ += int{rest.starts_with(kCapture)};
      const auto found = static_cast<std::int64_t>(std::min(rest.find(kCapture, 1), rest.size()));
      // The window may end within a capture pattern.
      position_ += found < std::ssize(rest) ? found : std::max<std::int64_t>(found - 3, 1);
    }
    return std::nullopt;
  }

  /// How many things began like a page, and were none.
  int false_starts() const { return false_starts_; }

 private:
  /// At least a page's worth, unless the file ends first.
  std::string_view bytes_ahead() {
    if (std::min(position_ + kLongestPage, file_.size) > window_start_ + std::ssize(window_)) {
      window_.erase(0, position_ - window_start_);
      window_start_ = position_;
      window_ += file_.peek(position_ + std::ssize(window_), kWindowBytes);
    }
    return std::string_view(window_).substr(position_ - window_start_);
  }

  /// A page's header ends with the number of its segments, whose sizes follow.
  std::optional<Page> page_at(std::string_view bytes) const {
    if (!bytes.starts_with(kCapture) || std::ssize(bytes) < kHeaderBytes) return std::nullopt;
    const auto segments = load<std::uint8_t>(bytes, kHeaderBytes - 1);
    std::int64_t size = kHeaderBytes + segments;
    for (const unsigned char segment : bytes.substr(kHeaderBytes, segments)) size += segment;
    if (size > std::ssize(bytes) || !passes_checksum(bytes.substr(0, size))) return std::nullopt;
    return Page{.bytes = {position_, position_ + size},
                .granule = load<std::int64_t>(bytes, 6),
                .serial = load<std::uint32_t>(bytes, 14),
                .number = load<std::uint32_t>(bytes, 18),
                .is_first = (bytes[5] & 2) != 0,
                .is_last = (bytes[5] & 4) != 0};
  }

  const EncodedAudio& file_;
  std::int64_t position_ = 0;
  std::string window_;
  std::int64_t window_start_ = 0;
  int false_starts_ = 0;
};

}  // namespace

std::vector<OggRun> scan_ogg_pages(const EncodedAudio& file) {
  PageReader reader(file);
  std::vector<OggRun> runs;
  std::map<std::uint32_t, std::uint32_t> next_numbers;  // By stream.
  Page last{
      .bytes = {0, 0}, .granule = 0, .serial = 0, .number = 0, .is_first = false, .is_last = true};
  int false_starts = 0;
  int granules_in_run = 0;
  // Where a link ends, no page's number tells of a loss. Tags may lie there.
  const auto loses_pages_before = [&](std::int64_t byte) {
    return reader.false_starts() > false_starts ||
           (!last.is_last && byte > last.bytes.end && file.peek(last.bytes.end, 3) != "TAG");
  };
  while (const auto page = reader.next()) {
    // The streams of one link have their first pages side by side.
    const bool starts_link =
        runs.empty() || (page->is_first && (!last.is_first || page->serial == last.serial));
    if (starts_link) next_numbers.clear();
    const auto expected = next_numbers.find(page->serial);
    const bool follows_loss = starts_link ? loses_pages_before(page->bytes.begin)
                              : expected == next_numbers.end() ? !page->is_first
                                                               : page->number != expected->second;
    next_numbers[page->serial] = page->number + 1;
    if (starts_link || follows_loss || page->bytes.begin != last.bytes.end) {
      const std::int64_t granule = starts_link ? 0 : runs.back().last_granule;
      runs.push_back({page->bytes, INT64_MAX, granule, starts_link, follows_loss});
      granules_in_run = 0;
    }
    runs.back().bytes.end = page->bytes.end;
    if (page->granule > 0) {
      runs.back().last_granule = page->granule;
      if (++granules_in_run == 2) runs.back().seekable_granule = page->granule;
    }
    last = *page;
    false_starts = reader.false_starts();
  }
  if (loses_pages_before(file.size))
    runs.push_back({{file.size, file.size}, INT64_MAX, 0, true, true});
  return runs;
}

}  // namespace feedline::media
