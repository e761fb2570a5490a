#include "containers/array/strings.h"

#include <simdjson.h>

#include <algorithm>

#include "containers/features.h"
#include "core/bytes.h"
#include "core/error.h"
#include "core/settings.h"

namespace feedline::arrays {
namespace {

Shape without_last(const Shape& shape) { return Shape(std::span(shape.begin(), shape.rank() - 1)); }

void append_utf8(std::uint32_t code, std::string& text) {
  if (code > 0x10FFFF) fail<DataError>("it has U+{:X}, which is no character", code);
  const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>((more > 0 ? 0xFF80 >> more : 0) | (code >> (6 * more)));
  for (int left = more; left-- > 0;)
    text += static_cast<char>(0x80 | ((code >> (6 * left)) & 0x3F));
}

std::string from_utf32(std::string_view cell, bool big_endian) {
  std::string text;
  for (std::size_t at = 0; at + 4 <= cell.size(); at += 4) {
    const auto code = load<std::uint32_t>(cell, at);
    append_utf8(big_endian ? __builtin_bswap32(code) : code, text);
  }
  return text;
}

class PaddedStrings final : public CellArray {
 public:
  PaddedStrings(NumberArrayPtr cells, Padding padding)
      : CellArray(padding == Padding::none ? DType::uint8 : DType::text, std::move(cells)),
        padding_(padding) {}

 private:
  std::string decode(std::string_view cell, const storage::Gatherer* /*gatherer*/) const override {
    if (padding_ == Padding::none) return std::string(cell);
    if (padding_ == Padding::terminated) return std::string(cell.substr(0, cell.find('\0')));
    std::string text = padding_ >= Padding::utf32_little
                           ? from_utf32(cell, padding_ == Padding::utf32_big)
                           : std::string(cell);
    text.resize(text.find_last_not_of(padding_ == Padding::spaces ? ' ' : '\0') + 1);
    return text;
  }

  Padding padding_;
};

}  // namespace

Feature StringArray::feature(bool by_rows) const {
  const std::size_t rank = sample_shape(by_rows).rank();
  const bool is_listed = item_ == DType::text || item_ == DType::uint8;
  if (rank > (is_listed ? 1 : 0)) {
    fail<DataError>("no field can hold {} {} of varying length{}", to_string(sample_shape(by_rows)),
                    item_ == DType::text ? "strings" : "vectors",
                    by_rows ? "" : ": give rows=True");
  }
  if (rank == 1) return {item_ == DType::text ? DType::text : DType::bytes, {kVariable}};
  return item_ == DType::text ? Feature::text() : Feature{item_, {kVariable}};
}

void StringArray::write(RowNumber row, const storage::Gatherer* gatherer, Slot& slot) const {
  const Feature own = feature(row.has_value());
  const Region box = region_of(row);
  checked_sample_bytes(box.shape.elements(), 2 * sizeof(std::string));
  const std::vector<std::string> strings =
      box.shape.elements() > 0 ? read_strings(box, gatherer) : std::vector<std::string>();
  const DType wanted = slot.feature().dtype;
  if (wanted == DType::text && !std::ranges::all_of(strings, [](const std::string& text) {
        return simdjson::validate_utf8(text);
      })) {
    fail<DataError>("its text is not UTF-8: declare it as bytes with features=");
  }
  if (is_string(own.dtype) && own.shape.rank() == 1) {
    return slot.set(Tensor::strings(is_string(wanted) ? wanted : own.dtype,
                                    std::vector<std::string_view>(strings.begin(), strings.end())));
  }
  if (own.dtype == DType::text && wanted != DType::any) return write_bytes(strings[0], slot);
  if (own.dtype == DType::text) return slot.set(Tensor::text(strings[0]));
  const Shape length{static_cast<std::int64_t>(strings[0].size() / item_size(item_))};
  write_converted(item_, length, slot,
                  [&](std::byte* out) { std::ranges::copy(as_bytes(strings[0]), out); });
}

CellArray::CellArray(DType item, NumberArrayPtr cells)
    : StringArray(item, without_last(cells->shape())), cells_(std::move(cells)) {}

std::vector<std::string> CellArray::read_strings(const Region& box,
                                                 const storage::Gatherer* gatherer) const {
  const std::int64_t width = cells_->shape()[shape().rank()];
  Region bytes = box;
  bytes.start.push_back(0);
  bytes.shape.push_back(width);
  const Tensor all = cells_->read(bytes, gatherer);
  std::vector<std::string> strings;
  for (std::int64_t nth = 0, total = 0; nth < box.shape.elements(); ++nth) {
    strings.push_back(decode(as_text(all.bytes()).substr(nth * width, width), gatherer));
    checked_sample_bytes(total += std::ssize(strings.back()));
  }
  return strings;
}

ArrayPtr padded_strings(NumberArrayPtr cells, Padding padding) {
  return std::make_shared<PaddedStrings>(std::move(cells), padding);
}

}  // namespace feedline::arrays
