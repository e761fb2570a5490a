#include "formats/arrow/file.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "containers/index.h"
#include "containers/signature.h"

namespace feedline::arrow {
namespace {

using storage::Source;

constexpr std::string_view kMagic = "ARROW1";
constexpr std::int64_t kLargestMetadata = 256 << 20;
constexpr std::int64_t kUsualMetadata = 4 << 10;
constexpr std::int64_t kMostBatchRows = std::int64_t{1} << 32;

/// What a row of the index stands for. Its columns are an offset, this, and two numbers.
enum Entry : std::uint8_t { kRecords, kDictionary, kDelta, kFieldWithNulls };

/// Empty for a stream, and for a file that was cut.
std::string footer_of(const Source& file) {
  const std::string end = file.peek(std::max<std::int64_t>(file.size() - 10, 0), 10);
  if (end.size() < 10 || !end.ends_with(kMagic) || !file.peek(0, 6).starts_with(kMagic)) return {};
  const std::int64_t length = load<std::int32_t>(end);
  if (length <= 0 || length > std::min(file.size() - 10, kLargestMetadata))
    fail<DataError>("its footer is said to have {} bytes", length);
  return file.peek(file.size() - 10 - length, length);
}

/// Adds the rows for one message, and returns where the next one is. None after the last.
std::optional<std::int64_t> index_message(const Source& file, std::int64_t offset,
                                          std::vector<bool>& has_nulls,
                                          const storage::Index::Add& add) try {
  const Message message = read_message(file, offset);
  if (message.metadata.empty()) return std::nullopt;
  const Header kind = message.kind();
  if (kind != Header::record_batch && kind != Header::dictionary_batch) {
    if (offset > 8) throw DataError("it is no batch");
    return message.body + message.body_bytes;
  }
  const std::int64_t rows = rows_in(message.batch());
  const FlatTable header = message.root().table(2);
  if (kind == Header::dictionary_batch) {
    add({offset, header.number<std::uint8_t>(2) != 0 ? kDelta : kDictionary, rows,
         header.number<std::int64_t>(0)});
    return message.body + message.body_bytes;
  }
  const FlatTable::Vector nodes = header.vector(1);
  has_nulls.resize(std::max(has_nulls.size(), nodes.size()));
  for (std::size_t field = 0; field < nodes.size(); ++field) {
    if (has_nulls[field] || nodes.get<std::int64_t>(field, 16, 8) == 0) continue;
    has_nulls[field] = true;
    add({offset, kFieldWithNulls, 0, static_cast<std::int64_t>(field)});
  }
  add({offset, kRecords, rows, 0});
  return message.body + message.body_bytes;
} catch (const DataError&) {
  add({offset, kRecords, 1, 0});
  return std::nullopt;
}

void scan_batches(const Source& file, const storage::Index::Add& add) {
  std::vector<bool> has_nulls;
  if (const std::string footer = footer_of(file); !footer.empty()) {
    std::set<std::int64_t> listed;
    std::optional<std::int64_t> end;
    // Polars writes the first message without its length.
    if (file.peek(8, 4) == "\xFF\xFF\xFF\xFF") end = 8;
    for (const int list : {2, 3}) {
      const FlatTable::Vector blocks = FlatTable::root(footer).vector(list);
      for (std::size_t i = 0; i < blocks.size(); ++i) {
        const auto offset = blocks.get<std::int64_t>(i, 24);
        if (!listed.insert(offset).second) throw DataError("its footer lists a batch twice");
        const std::optional<std::int64_t> next = index_message(file, offset, has_nulls, add);
        if (offset == *listed.rbegin()) end = next;
      }
    }
    // A damaged footer may leave out the last batches.
    const std::int64_t marker = file.size() - 10 - std::ssize(footer) - 8;
    while (end && *end < marker) end = index_message(file, *end, has_nulls, add);
    return;
  }
  const bool is_cut = file.peek(0, 6) == kMagic;
  std::optional<std::int64_t> offset = is_cut ? 8 : 0;
  // A stream may end without its marker, but a file must not.
  while (offset && (*offset != file.size() || is_cut))
    offset = index_message(file, *offset, has_nulls, add);
}

ArrowSchema schema_of(const Source& file, const std::string& footer) {
  if (!footer.empty()) return parse_schema(FlatTable::root(footer).table(1));
  const std::string head = file.peek(0, 512);
  if (head.starts_with("FEA1")) throw DataError("Feather version 1 is not supported: save it anew");
  const bool is_marked = head.starts_with(kMagic) || head.starts_with("\xFF\xFF\xFF\xFF");
  try {
    const Message first = read_message(file, head.starts_with(kMagic) ? 8 : 0);
    if (first.kind() != Header::schema) throw DataError("it does not begin with a schema");
    return parse_schema(first.root().table(2));
  } catch (const DataError&) {
    if (is_marked) throw;
    fail<DataError>("not an Arrow file: it is {}", media::describe_content(head));
  }
}

/// An array's count of nulls includes slots that no row uses, but hardly ever only those.
void mark_nulls(table::Type& type, const std::vector<ArrayField>& fields,
                const std::vector<bool>& has_nulls, bool is_in_list) {
  const bool is_dictionary = fields[type.id].layout == ArrayLayout::dictionary;
  if (has_nulls[type.id]) type.nulls = is_in_list ? table::Nulls::possible : table::Nulls::present;
  if (is_dictionary) {
    type.nulls = std::max(type.nulls, table::Nulls::possible);
    return;
  }
  for (table::Type& child : type.children)
    mark_nulls(child, fields, has_nulls, is_in_list || type.kind != table::Kind::record);
}

}  // namespace

std::int64_t rows_in(const FlatTable& batch) {
  const auto rows = batch.number<std::int64_t>(0);
  if (rows < 0 || rows > kMostBatchRows) fail<DataError>("it is said to have {} rows", rows);
  const FlatTable::Vector nodes = batch.vector(1);
  if (nodes.size() == 0) throw DataError("it has no columns");
  if (const auto first = nodes.get<std::int64_t>(0, 16); first != rows)
    fail<DataError>("it is said to have {} rows, but its first column has {}", rows, first);
  return rows;
}

FlatTable Message::batch() const {
  const FlatTable header = root().table(2);
  return kind() == Header::dictionary_batch ? header.table(1) : header;
}

Message read_message(const Source& file, std::int64_t offset) {
  file.require(offset, 4);
  std::string head = file.peek(offset, kUsualMetadata);
  // Before version 0.15, the length had no marker before it.
  const std::int64_t prefix = head.starts_with("\xFF\xFF\xFF\xFF") ? 8 : 4;
  file.require(offset, prefix);
  const std::int64_t length = load<std::uint32_t>(head, prefix - 4);
  if (length == 0) return {};
  file.require(offset + prefix, length);
  if (length > kLargestMetadata)
    fail<DataError>("its metadata is larger than the limit of {} MiB", kLargestMetadata >> 20);
  Message message{prefix + length <= std::ssize(head) ? head.substr(prefix, length)
                                                      : file.peek(offset + prefix, length),
                  offset + prefix + length};
  message.body_bytes = message.root().number<std::int64_t>(3);
  file.require(message.body, message.body_bytes);
  return message;
}

ArrowFile::ArrowFile(const Source& source) : file(source.without_read_ahead()) {
  const std::string footer = footer_of(file);
  has_footer = !footer.empty();
  schema = schema_of(file, footer);
  const std::vector<ArrayField>& fields = schema.batches[0].fields;
  std::vector<bool> has_nulls(fields.size());
  const storage::Index index(file, "arrow", 4, scan_batches);
  for (std::int64_t i = 0; i < index.size(); ++i) {
    const std::int64_t* row = index[i];
    if (row[1] == kRecords && row[2] > 0)
      batches.push_back({row[0], std::exchange(rows, rows + row[2])});
    if (row[1] == kDictionary || row[1] == kDelta)
      dictionaries.push_back({row[0], row[3], row[2], row[1] == kDelta});
    if (row[1] == kFieldWithNulls && row[3] < std::ssize(fields)) has_nulls[row[3]] = true;
  }
  if (rows > kMostBatchRows * 16) fail<DataError>("it is said to have {} rows", rows);
  std::ranges::stable_sort(dictionaries, {}, &DictionaryBatch::id);
  for (table::Type& column : schema.type.children) mark_nulls(column, fields, has_nulls, false);
}

std::size_t ArrowFile::batch_of(std::int64_t row) const {
  return std::ranges::upper_bound(batches, row, {}, &Batch::first_row) - batches.begin() - 1;
}

std::pair<std::int64_t, std::int64_t> ArrowFile::find_word(std::int64_t id, std::int64_t index,
                                                           std::int64_t offset) const {
  const auto own = std::ranges::equal_range(dictionaries, id, {}, &DictionaryBatch::id);
  const auto end =
      has_footer ? own.end() : std::ranges::upper_bound(own, offset, {}, &DictionaryBatch::offset);
  auto part = end;
  while (part != own.begin()) {
    --part;
    if (!part->is_delta) break;
  }
  for (std::int64_t left = index; part != end && left >= 0; left -= part++->size) {
    if (left < part->size) return {part->offset, left};
  }
  fail<DataError>("the index {} lies outside its dictionary", index);
}

}  // namespace feedline::arrow
