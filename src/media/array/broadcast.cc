#include "media/array/broadcast.h"

#include <algorithm>

#include "core/error.h"
#include "core/strided.h"

namespace feedline::media {
namespace {

Shape with_rank(Shape shape, std::size_t rank) {
  while (shape.rank() < rank) shape = shape.with_front(1);
  return shape;
}

}  // namespace

Shape broadcast_shape(const Shape& a, const Shape& b) {
  const std::size_t rank = std::max(a.rank(), b.rank());
  Shape result = with_rank(a, rank);
  const Shape other = with_rank(b, rank);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (result[axis] == 1 || (result[axis] == kVariable && other[axis] != 1)) {
      result[axis] = other[axis];
    } else if (other[axis] != 1 && other[axis] != kVariable && other[axis] != result[axis]) {
      fail<DataError>("the shapes {} and {} cannot be broadcast", to_string(a), to_string(b));
    }
  }
  return result;
}

BroadcastWalk::BroadcastWalk(const Shape& shape, const Shape& a, const Shape& b) {
  const std::array others = {with_rank(a, shape.rank()), with_rank(b, shape.rank())};
  const std::array strides = {dense_strides(others[0], 1), dense_strides(others[1], 1)};
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == 1) continue;
    const auto step = [&](int i) { return others[i][axis] == 1 ? 0 : strides[i][axis]; };
    const auto continues = [&](int i) {
      return steps_[i][extents_.rank() - 1] == step(i) * shape[axis];
    };
    if (extents_.rank() == 0 || !continues(0) || !continues(1)) {
      extents_.push_back(1);
      for (Shape& steps : steps_) steps.push_back(0);
    }
    extents_[extents_.rank() - 1] *= shape[axis];
    for (int i = 0; i < 2; ++i) steps_[i][extents_.rank() - 1] = step(i);
  }
  if (extents_.rank() > 0) return;
  extents_ = {1};
  steps_ = {Shape{0}, Shape{0}};
}

}  // namespace feedline::media
