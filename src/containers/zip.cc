#include "containers/zip.h"

#include <algorithm>
#include <array>

#include "containers/index.h"
#include "core/bytes.h"
#include "core/error.h"

namespace feedline::storage {
namespace {

constexpr std::int64_t kEndBytes = 22;
constexpr std::int64_t kLocatorBytes = 20;
constexpr std::int64_t kEntryBytes = 46;
constexpr std::int64_t kLocalBytes = 30;
constexpr std::int64_t kUsualExtraBytes = 64;
constexpr std::int64_t kSeeZip64 = 0xFFFFFFFF;
constexpr std::int64_t kLongestComment = 0xFFFF;

std::string record_at(const Source& archive, std::int64_t offset, std::int64_t size,
                      std::string_view signature) {
  archive.require(offset, size);
  std::string record = archive.peek(offset, size);
  if (!record.starts_with(signature))
    fail<DataError>("the zip directory is damaged at byte {}", offset);
  return record;
}

/// The directory's offset and its number of entries.
std::pair<std::int64_t, std::int64_t> find_directory(const Source& archive) {
  const std::int64_t from =
      std::max<std::int64_t>(0, archive.size() - kEndBytes - kLongestComment - kLocatorBytes);
  const std::string tail = archive.peek(from, archive.size());
  const std::size_t end = tail.rfind("PK\x05\x06");
  if (end == std::string::npos || tail.size() - end < kEndBytes)
    fail<DataError>("the zip archive is cut short");
  if (end >= kLocatorBytes && tail.compare(end - kLocatorBytes, 4, "PK\x06\x07") == 0) {
    const std::string wide =
        record_at(archive, load<std::int64_t>(tail, end - kLocatorBytes + 8), 56, "PK\x06\x06");
    return {load<std::int64_t>(wide, 48), load<std::int64_t>(wide, 32)};
  }
  return {load<std::uint32_t>(tail, end + 16), load<std::uint16_t>(tail, end + 10)};
}

/// Replaces each of the size, the stored size and the offset that is too large for its own place.
void widen(std::array<std::int64_t, 3>& numbers, std::string_view extras) {
  while (extras.size() >= 4) {
    std::string_view body = extras.substr(4, load<std::uint16_t>(extras, 2));
    const bool is_zip64 = load<std::uint16_t>(extras) == 1;
    extras.remove_prefix(4 + body.size());
    for (std::int64_t& number : numbers) {
      if (!is_zip64 || number != kSeeZip64 || body.size() < 8) continue;
      number = load<std::int64_t>(body);
      body.remove_prefix(8);
    }
  }
}

void check_sum(const ZipMember& member, std::uint32_t sum) {
  if (sum != member.checksum) fail<DataError>("its checksum does not match");
}

}  // namespace

std::vector<ZipEntry> list_zip(const Source& archive) {
  auto [offset, count] = find_directory(archive);
  std::vector<ZipEntry> entries;
  for (; count > 0; --count) {
    const std::string entry = record_at(archive, offset, kEntryBytes, "PK\x01\x02");
    const auto length = [&](std::size_t at) -> std::int64_t {
      return load<std::uint16_t>(entry, at);
    };
    const std::string name = archive.peek(offset + kEntryBytes, length(28));
    std::array<std::int64_t, 3> numbers = {load<std::uint32_t>(entry, 24),
                                           load<std::uint32_t>(entry, 20),
                                           load<std::uint32_t>(entry, 42)};
    widen(numbers, archive.peek(offset + kEntryBytes + length(28), length(30)));
    offset += kEntryBytes + length(28) + length(30) + length(32);

    const std::int64_t method = length(10);
    if ((method != 0 && method != 8) || (length(8) & 1) != 0)
      fail<DataError>("'{}' is encrypted, or neither stored nor deflated", name);
    entries.push_back({name, numbers[2], numbers[1],
                       method == 8 ? Compression::deflate : Compression::none,
                       load<std::uint32_t>(entry, 16)});
  }
  return entries;
}

ZipMember ZipEntry::locate(const Source& archive) const {
  const std::string local = record_at(archive, offset, kLocalBytes, "PK\x03\x04");
  const std::int64_t data =
      offset + kLocalBytes + load<std::uint16_t>(local, 26) + load<std::uint16_t>(local, 28);
  return {archive.part(data, stored_bytes), compression, checksum};
}

void ZipEntry::plan(const Source& archive, ReadPlan& reads) const {
  if (offset < 0 || stored_bytes < 0 || stored_bytes > archive.size()) return;
  const std::int64_t most = kLocalBytes + std::ssize(name) + kUsualExtraBytes + stored_bytes;
  archive.plan(offset, std::min(most, archive.size() - offset), reads);
}

std::string ZipMember::contents() const {
  const Tensor stored = data.bytes(0, data.size());
  std::string result = compression == Compression::none
                           ? std::string(as_text(stored.bytes()))
                           : inflate(compression, as_text(stored.bytes()));
  check_sum(*this, crc32(result));
  return result;
}

Source ZipMember::open() const {
  Source result = data.inflated(compression);
  if (result.end() != StreamEnd::complete) fail<DataError>("{}", describe(result.end()));
  // Summing takes a pass over the member, so the cache remembers the result.
  const Index sum(result, "crc32", 1, [](const Source& source, const Index::Add& add) {
    constexpr std::int64_t kPiece = 1 << 18;
    std::uint32_t so_far = 0;
    for (std::int64_t at = 0; at < source.size(); at += kPiece)
      so_far = crc32(source.peek(at, kPiece), so_far);
    add({so_far});
  });
  check_sum(*this, *sum[0]);
  return result;
}

}  // namespace feedline::storage
