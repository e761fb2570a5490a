#include "compat/dali/operators/boxes.h"

#include "core/error.h"

namespace feedline::compat::dali {

std::vector<Box> read_boxes(const Tensor& array, bool has_corners) {
  const std::span<const float> all = array.span<float>();
  const Shape& shape = array.shape();
  if (all.size() % 4 != 0 || (shape.rank() == 2 && !all.empty() && shape[1] != 4))
    fail<DataError>("a box has 4 numbers, and the shape is {}", to_string(shape));
  std::vector<Box> boxes;
  for (std::size_t i = 0; i < all.size(); i += 4) {
    Box& box = boxes.emplace_back(Box{{all[i], all[i + 1]}, {all[i + 2], all[i + 3]}});
    if (!has_corners) box.high = {box.low[0] + box.high[0], box.low[1] + box.high[1]};
  }
  return boxes;
}

Tensor write_boxes(const std::vector<Box>& boxes, bool has_corners) {
  std::vector<float> all;
  for (const Box& box : boxes) {
    all.insert(all.end(), {box.low[0], box.low[1], has_corners ? box.high[0] : box.side(0),
                           has_corners ? box.high[1] : box.side(1)});
  }
  return Tensor::vector(all).reshaped({std::ssize(boxes), 4});
}

void require_boxes(const Type& type) {
  require(type.dtype == DType::float32, "boxes must be float32, and not {}", to_string(type.dtype));
}

void require_label_rows(const Tensor& labels, std::size_t count) {
  if (labels.shape().rank() == 0 || labels.shape()[0] != static_cast<std::int64_t>(count))
    fail<DataError>("there are {} boxes, and labels of the shape {}", count,
                    to_string(labels.shape()));
}

}  // namespace feedline::compat::dali
