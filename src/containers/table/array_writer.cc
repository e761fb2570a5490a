#include "containers/table/array_writer.h"

#include <algorithm>
#include <limits>

#include "containers/features.h"
#include "containers/table/type.h"
#include "core/error.h"
#include "core/settings.h"
#include "core/strided.h"

namespace feedline::table {
namespace {

constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();
constexpr std::string_view kDefaultCure =
    "keep it an integer, with a value for nulls, as in default={'name': -1}";

template <class T>
void require_exact_as_double(const Tensor& integers) {
  for (const T value : integers.span<T>()) {
    if (static_cast<long double>(static_cast<double>(value)) != static_cast<long double>(value))
      fail<DataError>("float64 cannot hold {}: {}", value, kDefaultCure);
  }
}

Tensor converted(DType from, std::string_view elements, DType to) {
  const auto count = static_cast<std::int64_t>(elements.size() / item_size(from));
  const Tensor numbers = Tensor::copy_of(from, {count}, elements.data());
  if (to == DType::float64 && from == DType::int64) require_exact_as_double<std::int64_t>(numbers);
  if (to == DType::float64 && from == DType::uint64)
    require_exact_as_double<std::uint64_t>(numbers);
  return numbers.to(to);
}

}  // namespace

void ArrayWriter::null() {
  const Tensor& fallback = feature_.default_value;
  if (depth_ == 0 && fallback) return slot_.set(fallback);
  if (depth_ == 0 && !feature_.is_fixed()) return slot_.set(Tensor::none());
  if (depth_ > 0 && (is_string(feature_.dtype) || depth_ < feature_.shape.rank()))
    refuse("a list that holds a null");
  if (!is_float(feature_.dtype)) {
    fail<DataError>("it has a null, which {} cannot hold: {}", to_string(feature_.dtype),
                    depth_ == 0 ? kDefaultCure : "declare it as float64 with features=");
  }
  if (depth_ > 0) return number(kMissing);
  fill_with(slot_.allocate(feature_.shape), Tensor::scalar(kMissing).to(feature_.dtype).bytes());
}

void ArrayWriter::numbers(DType dtype, std::string_view elements) {
  if (item_size(feature_.dtype) == 0) refuse("a number");
  if (depth_ == 0 && dtype == feature_.dtype) {
    std::ranges::copy(as_bytes(elements), slot_.allocate({}).begin());
    return;
  }
  if (elements.empty()) return;
  count_elements(static_cast<std::int64_t>(elements.size() / item_size(dtype)));
  if (dtype_ == DType::any) dtype_ = dtype;
  if (dtype != dtype_) {
    const DType common = promoted(dtype_, dtype).value_or(DType::float64);
    if (common != dtype_) elements_ = as_text(converted(dtype_, elements_, common).bytes());
    dtype_ = common;
  }
  checked_sample_bytes(std::ssize(elements_) + std::ssize(elements));
  elements_ += dtype == dtype_ ? elements : as_text(converted(dtype, elements, dtype_).bytes());
  if (depth_ == 0) finish();
}

void ArrayWriter::string(std::string_view bytes) {
  const bool is_raw = feature_.shape.rank() > 0 && depth_ == 0;
  if (!is_string(feature_.dtype) && !is_raw) refuse(fmt::format("the text '{:.40}'", bytes));
  if (depth_ == 0) return write_bytes(bytes, slot_);
  count_elements(1);
  checked_sample_bytes(std::ssize(elements_) + std::ssize(bytes));
  ends_.push_back((elements_ += bytes).size());
}

void ArrayWriter::count_elements(std::int64_t count) {
  if (depth_ != extents_.rank()) refuse("lists of different depths");
  has_elements_ = true;
  if (depth_ > 0) counts_[depth_ - 1] += count;
}

void ArrayWriter::begin_list() {
  if (depth_ == extents_.rank()) {
    if (has_elements_) refuse("lists of different depths");
    extents_.push_back(kVariable);
  }
  if (depth_ > 0) ++counts_[depth_ - 1];
  counts_[depth_++] = 0;
}

void ArrayWriter::end_list() {
  --depth_;
  if (extents_[depth_] != kVariable && extents_[depth_] != counts_[depth_])
    refuse("lists of different lengths");
  extents_[depth_] = counts_[depth_];
  if (depth_ == 0) finish();
}

Shape ArrayWriter::whole_shape() const {
  // An empty list does not show the axes within it.
  Shape shape = extents_;
  while (!has_elements_ && shape.rank() < feature_.shape.rank())
    shape.push_back(std::max<std::int64_t>(feature_.shape[shape.rank()], 0));
  return shape.rank() == feature_.shape.rank() ? shape : fit_shape(slot_, shape.elements());
}

void ArrayWriter::finish() {
  if (is_string(feature_.dtype)) {
    if (extents_.rank() > 1) refuse("a list of lists");
    std::vector<std::string_view> items;
    std::size_t begin = 0;
    for (const std::size_t end : ends_) {
      items.push_back(std::string_view(elements_).substr(begin, end - begin));
      begin = end;
    }
    return slot_.set(Tensor::strings(feature_.dtype, items));
  }
  if (has_elements_ && dtype_ != feature_.dtype)
    return slot_.set(converted(dtype_, elements_, feature_.dtype).reshaped(whole_shape()));
  std::ranges::copy(as_bytes(elements_), slot_.allocate(whole_shape()).begin());
}

void ArrayWriter::refuse(std::string_view found) const {
  fail<DataError>("it has {}, but its field is {}: declare it as Feature('json') with features=",
                  found, to_string(feature_));
}

}  // namespace feedline::table
