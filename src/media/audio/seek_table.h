#pragma once

#include <algorithm>
#include <ranges>
#include <string_view>
#include <vector>

#include "media/audio/decoder.h"
#include "storage/blob.h"

namespace feedline::media {

/// A short file is passed through as quickly as an index of it is opened.
inline bool deserves_index(const EncodedAudio& file) {
  constexpr std::int64_t kLongestUnindexed = 256 << 10;
  return file.identity && file.size > kLongestUnindexed;
}

/// What one pass through a long recording has found. It is kept in the cache, so that each stretch
/// of the recording need not make that pass again.
template <class Row>
class SeekTable {
 public:
  /// For a file that `deserves_index`. `kind` covers the scan's version.
  SeekTable(const EncodedAudio& file, std::string_view kind, std::function<std::vector<Row>()> scan)
      : blob_(storage::derived_blob(file.identity().add(kind).value(),
                                    [scan = std::move(scan)](const storage::Sink& sink) {
                                      const std::vector<Row> rows = scan();
                                      sink(std::as_bytes(std::span(rows)));
                                    })) {}

  std::int64_t size() const { return blob_->size() / kRowBytes; }

  Row operator[](std::int64_t number) const {
    Row row{};
    blob_->read(number * kRowBytes, std::as_writable_bytes(std::span(&row, 1)));
    return row;
  }

  std::vector<Row> all() const {
    std::vector<Row> rows(size());
    if (!rows.empty()) blob_->read(0, std::as_writable_bytes(std::span(rows)));
    return rows;
  }

  /// The first row that passes a test which all later rows pass too; `size()` if none does.
  template <class Test>
  std::int64_t first_where(const Test& test) const {
    const auto numbers = std::views::iota(std::int64_t{0}, size());
    return static_cast<std::int64_t>(
        std::ranges::partition_point(numbers, [&](std::int64_t i) { return !test((*this)[i]); }) -
        numbers.begin());
  }

 private:
  static constexpr std::int64_t kRowBytes = sizeof(Row);

  std::shared_ptr<const storage::Blob> blob_;
};

}  // namespace feedline::media
