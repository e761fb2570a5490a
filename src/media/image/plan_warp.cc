// The part of ImagePlan that notes and does warps.

#include <utility>

#include "media/image/plan.h"
#include "media/image/warp.h"

namespace feedline {

void ImagePlan::warp(const media::Projective& map, Size size, const media::Sampling& sampling) {
  // Two warps do not make one: the first cuts off what leaves the image.
  finish_warp();
  warp_ = {map, size, sampling};
  if (sampling.interpolation == image::Interpolation::bilinear) absorb_enlargement();
  note({.kind = Move::Kind::warp, .size = size, .warp = map});
}

void ImagePlan::place(int top, int left, Size size, const image::Fill& fill) {
  if (size == this->size()) return;
  finish_warp();
  warp_ = {media::shift_by(-left, -top), size, {.fill = fill}};
  note({Move::Kind::shift, size, top, left});
}

void ImagePlan::extend_warp(const media::Projective& map, Size size) {
  if (warp_) warp_ = {warp_->map.after(map), size, warp_->sampling};
}

void ImagePlan::absorb_enlargement() {
  const auto is_all_kept = [](const media::Axis& axis) {
    return axis.count == axis.scaled && axis.lead == 0 && axis.trail == 0;
  };
  const Size from(down().length, across().length);
  const Size to(down().scaled, across().scaled);
  if (!warp_ || from == to || !is_all_kept(rows_) || !is_all_kept(columns_) ||
      !filter_.enlarges_bilinearly(from, to)) {
    return;
  }
  warp_->map =
      media::scale_by(1.0 * from.width / to.width, 1.0 * from.height / to.height).after(warp_->map);
  for (media::Axis* axis : {&rows_, &columns_}) axis->scaled = axis->count = axis->length;
}

void ImagePlan::finish_warp() {
  const std::optional<Warp> warp = std::exchange(warp_, std::nullopt);
  if (!warp) return;
  const media::Rect needed = media::needed_by_warp(size(), warp->map, warp->size);
  const media::Projective map = media::shift_by(-needed.left, -needed.top).after(warp->map);
  Moves* const moves = std::exchange(moves_, nullptr);
  crop(needed);
  moves_ = moves;
  redraw(warp->size, [&](const Pixels& from, const Pixels& into) {
    media::warp(from, map, warp->sampling, into);
  });
}

}  // namespace feedline
