#include "formats/parquet/footer.h"

#include <algorithm>
#include <array>

#include "containers/signature.h"
#include "formats/parquet/thrift.h"

namespace feedline::parquet {
namespace {

constexpr std::int64_t kUsualFooterBytes = 32 << 10;
constexpr std::int64_t kLargestFooter = 256 << 20;
constexpr std::int64_t kTrailerBytes = 8;
// Each takes about a hundred bytes of memory, however few it takes in the file.
constexpr std::size_t kMostElements = 1 << 20;

void read_time_unit(Thrift& in, SchemaElement& element) {
  element.logical = Logical::time;
  in.fields([&](std::int64_t id) {
    if (id != 2) return;
    in.fields([&](std::int64_t unit) {
      element.detail = unit == 1 ? "ms" : unit == 2 ? "us" : "ns";
    });
  });
}

void read_logical_type(Thrift& in, SchemaElement& element, std::int64_t kind) {
  const auto set = [&](Logical logical, std::string detail = "") {
    element.logical = logical;
    element.detail = std::move(detail);
  };
  switch (kind) {
    case 1:
    case 4: return set(Logical::text);
    case 2: return set(Logical::map);
    case 3: return set(Logical::list);
    case 5:
      set(Logical::decimal);
      return in.fields([&](std::int64_t id) {
        if (id == 1) element.scale = in.integer();
      });
    case 6: return set(Logical::time, "D");
    case 7:
    case 8: return read_time_unit(in, element);
    case 10:
      set(Logical::integer);
      return in.fields([&](std::int64_t id) {
        if (id == 1) element.bits = in.integer();
        if (id == 2) element.is_signed = in.boolean();
      });
    case 11: return set(Logical::null);
    case 12: return set(Logical::json);
    case 13:  // BSON, a UUID and shapes on a map are bytes.
    case 14:
    case 17:
    case 18: return set(Logical::none);
    case 15: return set(Logical::float16);
    case 16: return set(Logical::unsupported, "VARIANT");
    default: return set(Logical::unsupported, fmt::format("number {}", kind));
  }
}

/// It comes before the logical type, which then replaces it.
void take_converted_type(std::int64_t kind, SchemaElement& element) {
  using enum Logical;
  static constexpr auto kMeanings = std::to_array(
      {text,    map,     map,     list,    text,    decimal, time,    time,    time, time, time,
       integer, integer, integer, integer, integer, integer, integer, integer, json, none});
  static constexpr auto kUnits = std::to_array<std::string_view>({"D", "ms", "us", "ms", "us"});
  element.logical = kind >= 0 && kind < std::ssize(kMeanings) ? kMeanings[kind] : unsupported;
  if (element.logical == unsupported)
    element.detail = kind == 21 ? "INTERVAL" : fmt::format("number {}", kind);
  if (element.logical == time) element.detail = kUnits[kind - 6];
  if (element.logical == integer) {
    element.bits = 8 << ((kind - 11) % 4);
    element.is_signed = kind >= 15;
  }
}

SchemaElement read_element(Thrift& in) {
  SchemaElement element;
  in.fields([&](std::int64_t id) {
    if (id == 1) element.physical = static_cast<Physical>(std::min<std::int64_t>(in.size(), 8));
    if (id == 2) element.fixed_length = in.integer();
    if (id == 3) element.repetition = static_cast<Repetition>(in.size() % 3);
    if (id == 4) element.name = in.binary();
    if (id == 5) element.children = in.size();
    if (id == 6) take_converted_type(in.integer(), element);
    if (id == 7) element.scale = in.integer();
    if (id == 10) in.fields([&](std::int64_t kind) { read_logical_type(in, element, kind); });
  });
  if (element.children > 0) element.physical.reset();
  return element;
}

void read_column_metadata(Thrift& in, ColumnChunk& chunk) {
  std::int64_t dictionary = 0;
  in.fields([&](std::int64_t id) {
    if (id == 4) chunk.codec = in.size();
    if (id == 5) chunk.values = in.size();
    if (id == 6) chunk.plain_bytes = in.size();
    if (id == 7) chunk.stored_bytes = in.size();
    if (id == 9) chunk.begin = in.size();
    if (id == 11) dictionary = in.size();
    if (id != 12) return;
    in.fields([&](std::int64_t statistic) {
      if (statistic == 3) chunk.nulls = in.integer();
    });
  });
  if (dictionary > 0 && (dictionary < chunk.begin || chunk.begin == 0)) chunk.begin = dictionary;
}

ColumnChunk read_column_chunk(Thrift& in) {
  ColumnChunk chunk;
  in.fields([&](std::int64_t id) {
    if (id == 1) chunk.is_elsewhere = !in.binary().empty();
    if (id == 3) read_column_metadata(in, chunk);
    if (id == 4) chunk.offset_index = in.size();
    if (id == 5) chunk.offset_index_bytes = in.size();
    if (id == 8) chunk.is_encrypted = true;
  });
  return chunk;
}

template <class T>
void append_element(std::vector<T>& all, T next) {
  if (all.size() == kMostElements)
    fail<DataError>("it has more than the limit of {} columns or row groups", kMostElements);
  all.push_back(std::move(next));
}

RowGroup read_row_group(Thrift& in) {
  RowGroup group;
  in.fields([&](std::int64_t id) {
    if (id == 1) in.items([&] { append_element(group.columns, read_column_chunk(in)); });
    if (id == 3) group.rows = in.size();
  });
  if (!std::ranges::all_of(group.columns, [](auto& c) { return c.begin > 0 || c.is_encrypted; }) &&
      group.rows > 0)
    throw DataError("a column chunk has no place");
  if (group.rows == 0) group.columns = {};
  return group;
}

void read_key_and_value(Thrift& in, Footer& footer) {
  std::string_view key;
  in.fields([&](std::int64_t id) {
    if (id == 1) key = in.binary();
    if (id == 2 && key == "huggingface") footer.hub_features = in.binary();
    if (id == 2 && key == "ARROW:schema") footer.arrow_schema = in.binary();
  });
}

Footer parse_footer(std::string_view bytes) {
  Footer footer;
  Thrift in(bytes);
  std::optional<std::int64_t> rows;
  in.fields([&](std::int64_t id) {
    if (id == 2) in.items([&] { append_element(footer.schema, read_element(in)); });
    if (id == 3) rows = in.size();
    if (id == 4) in.items([&] { append_element(footer.groups, read_row_group(in)); });
    if (id == 5) in.items([&] { read_key_and_value(in, footer); });
  });
  if (footer.schema.empty()) throw DataError("it has no schema");
  if (!rows) throw DataError("it does not state its number of rows");
  std::uint64_t in_groups = 0;
  for (const RowGroup& group : footer.groups) in_groups += group.rows;
  // Early Rust writers left the total at 0.
  if (*rows != 0 && std::cmp_not_equal(*rows, in_groups))
    fail<DataError>("it states {} rows, but its row groups have {}", *rows, in_groups);
  return footer;
}

[[noreturn]] void refuse_ending(const storage::Source& file) {
  const std::string head = file.peek(0, 512);
  if (head.starts_with("PARE")) throw DataError("it is encrypted, and Feedline does not decrypt");
  if (head.starts_with("PAR1")) throw DataError("it is cut short: Parquet's footer is missing");
  fail<DataError>("not a Parquet file: it is {}", media::describe_content(head));
}

}  // namespace

Footer read_footer(const storage::Source& file) {
  std::string tail =
      file.peek(std::max<std::int64_t>(file.size() - kUsualFooterBytes, 0), kUsualFooterBytes);
  if (std::ssize(tail) < kTrailerBytes || !tail.ends_with("PAR1")) refuse_ending(file);
  return with_context("its footer", [&] {
    const std::int64_t length = load<std::uint32_t>(tail, tail.size() - kTrailerBytes);
    const std::int64_t whole = length + kTrailerBytes;
    if (whole > file.size()) fail<DataError>("it is said to have {} bytes", length);
    if (length > kLargestFooter)
      fail<DataError>("it is larger than the limit of {} MiB", kLargestFooter >> 20);
    if (whole > std::ssize(tail))
      tail.insert(0, file.peek(file.size() - whole, whole - std::ssize(tail)));
    return parse_footer(std::string_view(tail).substr(tail.size() - whole, length));
  });
}

}  // namespace feedline::parquet
