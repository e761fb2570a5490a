#include "formats/arrow/cell_reader.h"

#include <cstring>
#include <string>

#include "core/settings.h"

namespace feedline::arrow {
namespace {

using table::CellWriter;

constexpr std::int64_t kViewBytes = 16;
constexpr std::int64_t kLongestInlineView = 12;

}  // namespace

bool CellReader::is_null(const table::Type& type, std::int64_t nth) {
  const BatchLayout::Array& array = buffers_.array(type.id);
  if (nth < 0 || nth >= array.length) throw DataError("an offset lies outside its array");
  if (schema_.fields[type.id].layout == ArrayLayout::null) return true;
  return array.has_nulls && (buffers_.items(type.id, 0, nth / 8, 1, 1)[0] >> nth % 8 & 1) == 0;
}

std::int64_t CellReader::integer(std::size_t field, std::size_t buffer, std::int64_t nth) {
  const ArrayField& stored = schema_.fields[field];
  const std::string_view bytes = buffers_.items(field, buffer, nth, 1, stored.width);
  std::int64_t value = stored.is_signed && (bytes.back() & 0x80) != 0 ? -1 : 0;
  std::memcpy(&value, bytes.data(), bytes.size());
  return value;
}

CellReader::Range CellReader::range_of(std::size_t field, std::int64_t nth) {
  const ArrayField& stored = schema_.fields[field];
  Range range;
  bool overflows = false;
  if (stored.layout == ArrayLayout::fixed_list) {
    overflows = __builtin_mul_overflow(nth + 1, stored.width, &range.second);
    range.first = overflows ? 0 : range.second - stored.width;
  } else if (stored.layout == ArrayLayout::list_view) {
    range.first = integer(field, 1, nth);
    overflows = __builtin_add_overflow(range.first, integer(field, 2, nth), &range.second);
  } else {
    const std::string_view both = buffers_.items(field, 1, nth, 2, stored.width);
    range = stored.width == 4 ? Range(load<std::int32_t>(both), load<std::int32_t>(both, 4))
                              : Range(load<std::int64_t>(both), load<std::int64_t>(both, 8));
  }
  if (overflows || range.first < 0 || range.second < range.first)
    throw DataError("its offsets are damaged");
  checked_sample_bytes(range.second - range.first);
  return range;
}

std::string_view CellReader::string(std::size_t field, std::int64_t nth) {
  const ArrayField& stored = schema_.fields[field];
  if (stored.layout == ArrayLayout::fixed) return buffers_.items(field, 1, nth, 1, stored.width);
  if (stored.layout == ArrayLayout::offsets) {
    const auto [begin, end] = range_of(field, nth);
    return buffers_.items(field, 2, begin, end - begin, 1);
  }
  const std::string_view view = buffers_.items(field, 1, nth, 1, kViewBytes);
  const std::int64_t length = load<std::uint32_t>(view);
  if (length <= kLongestInlineView) return view.substr(4, length);
  return buffers_.items(field, std::size_t{2} + load<std::uint32_t>(view, 8),
                        load<std::int32_t>(view, 12), length, 1);
}

void CellReader::write(const table::Type& type, std::int64_t nth, CellWriter& out) {
  using table::Kind;
  const ArrayField& stored = schema_.fields[type.id];
  if (is_null(type, nth)) return out.null();
  if (stored.layout == ArrayLayout::dictionary) {
    const auto [offset, place] =
        file_.find_word(stored.dictionary_id, integer(type.id, 1, nth), records_);
    const BatchSchema& words = file_.schema.batches[stored.dictionary];
    return CellReader(file_, words, offset, records_, held_).write(words.values, place, out);
  }
  switch (type.kind) {
    case Kind::number: return write_number(type, nth, out);
    case Kind::binary: return out.binary(string(type.id, nth));
    case Kind::text:
    case Kind::json_text: return out.text(string(type.id, nth));
    case Kind::list: return write_list(type, nth, out);
    case Kind::map: return write_map(type, nth, out);
    case Kind::record: break;
    default: throw DataError(type.refusal);
  }
  out.begin_object();
  for (const table::Type& member : type.children) {
    out.text(member.name);
    write(member, nth, out);
  }
  out.end_object();
}

void CellReader::write_number(const table::Type& type, std::int64_t nth, CellWriter& out) {
  const ArrayField& stored = schema_.fields[type.id];
  if (stored.layout == ArrayLayout::bits)
    return out.number((buffers_.items(type.id, 1, nth / 8, 1, 1)[0] >> nth % 8 & 1) != 0);
  if (!type.unit.empty()) return out.number(integer(type.id, 1, nth));
  const std::string_view bytes = buffers_.items(type.id, 1, nth, 1, stored.width);
  if (stored.layout == ArrayLayout::fixed) return out.numbers(type.dtype, bytes);
  out.number(table::decimal_value(std::string(bytes.rbegin(), bytes.rend()), stored.scale));
}

void CellReader::write_list(const table::Type& type, std::int64_t nth, CellWriter& out) {
  const auto [begin, end] = range_of(type.id, nth);
  const table::Type& element = type.children[0];
  const ArrayField& stored = schema_.fields[element.id];
  const bool is_one_run = element.kind == table::Kind::number &&
                          stored.layout == ArrayLayout::fixed && element.unit.empty() &&
                          !buffers_.array(element.id).has_nulls;
  out.begin_list();
  if (is_one_run && begin < end) {
    out.numbers(element.dtype, buffers_.items(element.id, 1, begin, end - begin, stored.width));
  } else {
    for (std::int64_t i = begin; i < end; ++i) write(element, i, out);
  }
  out.end_list();
}

void CellReader::write_map(const table::Type& type, std::int64_t nth, CellWriter& out) {
  const auto [begin, end] = range_of(type.id, nth);
  const std::vector<table::Type>& parts = type.children[0].children;
  const bool is_object = type.has_text_keys();
  is_object ? out.begin_object() : out.begin_list();
  for (std::int64_t i = begin; i < end; ++i) {
    if (is_null(parts[0], i)) throw DataError("a map has a null as a key");
    if (!is_object) out.begin_list();
    for (const table::Type& part : parts) write(part, i, out);
    if (!is_object) out.end_list();
  }
  is_object ? out.end_object() : out.end_list();
}

void CellReader::plan(const table::Type& type, std::int64_t nth, ReadPlan& reads) {
  const ArrayLayout layout = schema_.fields[type.id].layout;
  if (layout == ArrayLayout::record) {
    for (const table::Type& member : type.children) plan(member, nth, reads);
  } else if (layout == ArrayLayout::offsets) {
    const auto [begin, end] = range_of(type.id, nth);
    buffers_.plan(type.id, 2, begin, end - begin, reads);
  }
}

}  // namespace feedline::arrow
