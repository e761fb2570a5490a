#include "media/image/jpeg/plane.h"

#include <algorithm>

#include "core/buffer_pool.h"
#include "media/image/kernels/ycc.h"

namespace feedline::media::jpeg {

using kernels::kGroupRow;
using kernels::kRowSlack;

// Every read then starts with a new group, whatever the side.
static_assert(McuSource::kMostMcus % kGroupRow == 0);

Plane::Plane(const Frame& image, int component, int side, int mcus, McuSource& source)
    : blocks_(image.blocks(component)),
      side_(side),
      block_row_size_(groups(McuSource::kMostMcus) * kernels::group_size(side)),
      stride_((groups(mcus) * kGroupRow) + kRowSlack) {
  const std::ptrdiff_t before_levels = (blocks_.height * block_row_size_) + kRowSlack;
  const std::ptrdiff_t size = before_levels + (stride_ * 2 * side * blocks_.height);
  memory_ = BufferPool::shared().acquire(size * sizeof(std::int16_t));
  coefficients_ = static_cast<std::int16_t*>(memory_.get());
  levels_ = coefficients_ + before_levels;
  std::fill_n(coefficients_, size, 0);
  for (std::size_t i = 0; i < steps_.size(); ++i)
    steps_[i] =
        static_cast<std::int16_t>(image.components[component].steps[(i / kGroupRow * 8) + (i % 8)]);
  source.keep(component, side, coefficients_, block_row_size_);
}

void Plane::reconstruct(int mcu_row, int left, int count) {
  for (int i = 0; i < blocks_.height; ++i) {
    std::int16_t* out = row(((mcu_row * blocks_.height) + i) * side_) + (groups(left) * kGroupRow);
    kernels::inverse_dct({coefficients_ + (i * block_row_size_), steps_.data(),
                          std::ptrdiff_t{count} * blocks_.width * side_, side_, out, stride_});
  }
}

std::ptrdiff_t Plane::groups(int mcus) const {
  return divide_up(std::ptrdiff_t{mcus} * blocks_.width * side_, kGroupRow);
}

}  // namespace feedline::media::jpeg
