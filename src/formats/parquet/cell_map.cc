#include "formats/parquet/cell_map.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "storage/cache/cache.h"

namespace feedline::parquet {
namespace {

// A smaller page is scanned about as quickly as an entry is opened.
constexpr std::int64_t kSmallestCachedPage = 4 << 20;
constexpr std::int64_t kChecksumPiece = 1 << 20;

template <class T>
void append_list(const std::vector<T>& list, storage::CacheWriter& writer) {
  const std::array count = {std::ssize(list)};
  writer.append(std::as_bytes(std::span(count)));
  writer.append(std::as_bytes(std::span(list)));
}

template <class T>
bool read_list(const storage::CacheEntry& entry, std::int64_t& offset, std::vector<T>& list) {
  std::array<std::int64_t, 1> count{};
  if (!entry.read(offset, std::as_writable_bytes(std::span(count)))) return false;
  list.resize(count[0]);
  const std::span bytes = std::as_writable_bytes(std::span(list));
  offset += std::int64_t{sizeof count} + std::ssize(bytes);
  return entry.read(offset - std::ssize(bytes), bytes);
}

}  // namespace

void require_checksum(const PageHeader& header, std::uint32_t found) {
  if (header.crc.value_or(found) != found) throw DataError("its checksum is wrong");
}

std::optional<CellMap> CellMap::scan(const storage::Source& file, const PageHeader& header,
                                     storage::Codec codec, std::int64_t most_cells) {
  // The scan takes many small reads, and a server should see one.
  const Tensor whole = file.is_remote() ? file.bytes(header.begin, header.stored_bytes) : Tensor();
  const auto read_page = [&](std::int64_t offset, std::span<std::byte> out) {
    if (!whole) return file.read(header.begin + offset, out);
    std::ranges::copy(whole.bytes().subspan(offset, out.size()), out.begin());
  };
  const std::int64_t levels = header.level_bytes();
  const storage::SeekTable::ReadStored read_values = [&](std::int64_t offset, auto out) {
    read_page(levels + offset, out);
  };
  const std::int64_t plain_bytes = header.plain_bytes - levels;
  auto table =
      storage::SeekTable::scan(codec, {plain_bytes, header.stored_bytes - levels}, read_values);
  if (!table) return std::nullopt;

  std::uint32_t crc = 0;
  for (std::int64_t at = 0; header.crc && at < header.stored_bytes; at += kChecksumPiece) {
    const Tensor piece =
        Tensor::empty(DType::uint8, {std::min(kChecksumPiece, header.stored_bytes - at)});
    read_page(at, piece.bytes());
    crc = storage::crc32(as_text(piece.bytes()), crc);
  }
  require_checksum(header, crc);

  CellMap map;
  map.begin_ = header.begin + levels;
  map.table_ = std::move(*table);
  for (std::int64_t at = 0;
       std::ssize(map.starts_) <= most_cells && at + Values::kPrefix <= plain_bytes;) {
    std::array<std::uint32_t, 1> length{};
    map.table_.read(at, std::as_writable_bytes(std::span(length)), read_values);
    at += std::int64_t{Values::kPrefix} + length[0];
    if (at <= plain_bytes) map.starts_.push_back(at);
  }
  return map;
}

std::optional<CellMap> CellMap::of(const storage::Source& file, const PageHeader& header,
                                   storage::Codec codec, std::int64_t most_cells) {
  if (header.stored_bytes < kSmallestCachedPage) return scan(file, header, codec, most_cells);
  const std::uint64_t key = file.identity().add("parquet cells").add(header.begin).value();
  const auto entry = storage::cached(key, [&](storage::CacheWriter& writer) {
    const CellMap found = scan(file, header, codec, most_cells).value_or(CellMap());
    append_list(found.table_.points, writer);
    append_list(found.starts_, writer);
  });
  CellMap map;
  map.begin_ = header.begin + header.level_bytes();
  map.table_.codec = codec;
  std::int64_t offset = 0;
  if (!entry || !read_list(*entry, offset, map.table_.points) ||
      !read_list(*entry, offset, map.starts_))
    return scan(file, header, codec, most_cells);
  return map.table_.points.empty() ? std::nullopt : std::optional(std::move(map));
}

std::int64_t CellMap::bytes() const {
  return std::ssize(std::as_bytes(std::span(table_.points))) +
         std::ssize(std::as_bytes(std::span(starts_)));
}

Tensor CellMap::read(const storage::Source& file, std::size_t nth) const {
  if (nth >= size()) throw DataError("it ends too soon");
  Tensor cell = Tensor::empty(DType::uint8, {length_of(nth)});
  if (length_of(nth) == 0) return cell;
  table_.read(
      starts_[nth] + Values::kPrefix, cell.bytes(),
      [&](std::int64_t offset, std::span<std::byte> out) { file.read(begin_ + offset, out); });
  return cell;
}

void CellMap::plan(const storage::Source& file, std::size_t nth, ReadPlan& plan) const {
  if (nth >= size() || length_of(nth) == 0) return;
  const auto [first, end] = table_.extent(starts_[nth] + Values::kPrefix, length_of(nth));
  file.plan(begin_ + first, end - first, plan);
}

}  // namespace feedline::parquet
