#include "formats/zarr/fill_value.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "containers/array/array.h"
#include "core/error.h"
#include "core/text.h"

namespace feedline::zarr {
namespace {

Tensor element_in_words(std::string_view text, DType dtype) {
  if (text.starts_with("0x") && text.size() == 2 + (2 * item_size(dtype))) {
    std::uint64_t bits = 0;
    const char* end = std::to_address(text.end());
    if (std::from_chars(&text[2], end, bits, 16).ptr == end)
      return Tensor::copy_of(dtype, {}, &bits);
  }
  if (const auto large = parse_number<std::uint64_t>(text)) return Tensor::scalar(*large).to(dtype);
  require(text == "NaN" || text == "Infinity" || text == "-Infinity", "'{:.40}' is no number",
          text);
  return Tensor::scalar(text == "NaN"    ? std::nan("")
                        : text[0] == '-' ? -HUGE_VAL
                                         : HUGE_VAL)
      .to(dtype);
}

Tensor real_element(const Value& fill, DType dtype) {
  if (fill.is<std::string>()) return element_in_words(fill.string(), dtype);
  if (fill.is<bool>()) return Tensor::scalar(fill.boolean()).to(dtype);
  return (fill.is<double>() ? Tensor::scalar(fill.number()) : Tensor::scalar(fill.integer()))
      .to(dtype);
}

}  // namespace

Tensor fill_element(const Value& fill, DType dtype) {
  Tensor element = arrays::zero_of(dtype);
  if (fill.is_null()) return element;
  if (dtype != DType::complex64 && dtype != DType::complex128) return real_element(fill, dtype);

  const Value::List parts = fill.is<Value::List>() ? fill.list() : Value::List{fill, 0};
  require(parts.size() == 2, "a complex number has two parts");
  std::byte* out = element.data();
  for (const Value& part : parts) {
    const Tensor number =
        real_element(part, dtype == DType::complex64 ? DType::float32 : DType::float64);
    out = std::ranges::copy(number.bytes(), out).out;
  }
  return element;
}

}  // namespace feedline::zarr
