#include <feedline/shape.h>

#include <algorithm>
#include <limits>

#include "core/error.h"

namespace feedline {

Shape::Shape(std::span<const std::int64_t> extents) {
  for (const std::int64_t extent : extents) push_back(extent);
}

std::int64_t Shape::elements() const {
  std::int64_t product = 1;
  for (const std::int64_t extent : *this) {
    if (__builtin_mul_overflow(product, extent, &product)) {
      product = std::numeric_limits<std::int64_t>::max();
    }
  }
  return product;
}

bool Shape::is_fixed() const {
  return std::all_of(begin(), end(), [](std::int64_t extent) { return extent >= 0; });
}

bool Shape::admits(const Shape& actual) const {
  return std::ranges::equal(*this, actual, [](std::int64_t declared, std::int64_t extent) {
    return declared == kVariable || declared == extent;
  });
}

void Shape::push_back(std::int64_t extent) {
  if (rank_ == kMaxRank) fail<DataError>("an array may have {} axes at most", kMaxRank);
  extents_[rank_++] = extent;
}

Shape Shape::with_front(std::int64_t extent) const {
  Shape result{extent};
  for (const std::int64_t inner : *this) result.push_back(inner);
  return result;
}

Shape Shape::without_front() const { return Shape(std::span(begin() + 1, end())); }

std::string to_string(const Shape& shape) {
  std::string text = "(";
  for (const std::int64_t extent : shape) {
    if (text.size() > 1) text += ", ";
    text += extent == kVariable ? "None" : std::to_string(extent);
  }
  return text + (shape.rank() == 1 ? ",)" : ")");
}

}  // namespace feedline
