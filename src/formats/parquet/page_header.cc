#include "formats/parquet/page_header.h"

#include <algorithm>

#include "core/settings.h"
#include "formats/parquet/thrift.h"

namespace feedline::parquet {
namespace {

constexpr std::int64_t kUsualHeaderBytes = 1 << 10;
// Old writers put whole values into a header's statistics.
constexpr std::int64_t kLargestHeader = 32 << 20;

Encoding read_encoding(Thrift& in) {
  return static_cast<Encoding>(std::min<std::int64_t>(in.size(), UINT8_MAX));
}

void read_details(Thrift& in, PageHeader& header) {
  in.fields([&](std::int64_t id) {
    if (id == 1) header.values = in.size();
    if (id == 2) header.encoding = read_encoding(in);
    if (id == 3 && header.has_rows()) header.definition_encoding = read_encoding(in);
    if (id == 4) header.repetition_encoding = read_encoding(in);
  });
}

void read_v2_details(Thrift& in, PageHeader& header) {
  in.fields([&](std::int64_t id) {
    if (id == 1) header.values = in.size();
    if (id == 3) header.rows = in.size();
    if (id == 4) header.encoding = read_encoding(in);
    if (id == 5) header.definition_bytes = in.size();
    if (id == 6) header.repetition_bytes = in.size();
    if (id == 7) header.is_compressed = in.boolean();
  });
}

PageHeader parse_page_header(std::string_view bytes, std::int64_t offset) {
  using enum PageHeader::Kind;
  PageHeader header;
  int sizes = 0;
  Thrift in(bytes);
  in.fields([&](std::int64_t id) {
    if (id == 1) {
      const std::int64_t kind = in.size();
      header.kind = kind <= 3 ? static_cast<PageHeader::Kind>(kind) : other;
    }
    if (id == 2 || id == 3) {
      (id == 2 ? header.plain_bytes : header.stored_bytes) = in.size();
      ++sizes;
    }
    if (id == 4) header.crc = static_cast<std::uint32_t>(in.integer());
    if ((id == 5 && header.kind == data) || (id == 7 && header.kind == dictionary))
      read_details(in, header);
    if (id == 8 && header.kind == data_v2) read_v2_details(in, header);
  });
  header.begin = offset + std::ssize(bytes) - std::ssize(in.rest());
  if (sizes != 2 ||
      std::max({header.plain_bytes, header.stored_bytes, header.values}) > INT32_MAX ||
      header.level_bytes() > std::min(header.plain_bytes, header.stored_bytes))
    throw DataError("its sizes do not fit");
  return header;
}

PageHeader find_page_header(const storage::Source& file, std::int64_t offset) {
  for (std::int64_t count = kUsualHeaderBytes;; count *= 32) {
    try {
      return parse_page_header(file.peek(offset, count), offset);
    } catch (DataError& error) {
      error.add_context("its header is damaged");
      if (count >= std::min(kLargestHeader, file.size() - offset)) throw;
    }
  }
}

}  // namespace

PageHeader read_page_header(const storage::Source& file, std::int64_t offset) {
  const PageHeader header = find_page_header(file, offset);
  file.require(header.begin, header.stored_bytes);
  // A few bytes can stand for any number of values.
  checked_sample_bytes(header.values, sizeof(std::int64_t));
  return header;
}

}  // namespace feedline::parquet
