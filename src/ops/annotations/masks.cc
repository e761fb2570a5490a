#include "ops/annotations/masks.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "core/error.h"
#include "core/strided.h"
#include "media/image/pad.h"

namespace feedline {
namespace {

/// For each position along an axis, the pixel offset that it shows; negative for the fill.
using Offsets = std::vector<std::int64_t>;

// So far below zero that adding the other axis's offset leaves it negative.
constexpr std::int64_t kOutside = INT64_MIN / 4;

template <class From>
Offsets looked_up(const Offsets& old, int length, const From& from) {
  Offsets result(length);
  for (int i = 0; i < length; ++i) {
    const int source = from(i);
    result[i] = source < 0 ? kOutside : old[source];
  }
  return result;
}

Offsets shifted(const Offsets& old, int length, int by, image::PaddingMode mode) {
  return looked_up(old, length, [&](int i) {
    return media::fold_inside(i - by, static_cast<int>(old.size()), mode);
  });
}

/// With torch's "nearest", which torchvision uses for masks.
Offsets resized(const Offsets& old, int length) {
  const float step = static_cast<float>(old.size()) / static_cast<float>(length);
  return looked_up(old, length, [&](int i) {
    return std::min(static_cast<int>(static_cast<float>(i) * step),
                    static_cast<int>(old.size()) - 1);
  });
}

/// Moves are only noted, so that each pixel is copied once.
class MaskView {
 public:
  MaskView(Tensor masks, std::size_t height_axis, const Tensor& fill)
      : axis_(height_axis), fill_(fill) {
    look_at(std::move(masks));
  }

  void follow(const Move& move) {
    switch (move.kind) {
      case Move::Kind::shift:
        rows_ = shifted(rows_, move.size.height, move.top, move.padding);
        columns_ = shifted(columns_, move.size.width, move.left, move.padding);
        return;
      case Move::Kind::resize:
        rows_ = resized(rows_, move.size.height);
        columns_ = resized(columns_, move.size.width);
        return;
      case Move::Kind::flip_across: return std::reverse(columns_.begin(), columns_.end());
      case Move::Kind::flip_down: return std::reverse(rows_.begin(), rows_.end());
      case Move::Kind::transpose: return rows_.swap(columns_);
      case Move::Kind::warp: return look_at(warped(move.warp, move.size));
    }
  }

  Tensor render() const {
    return gather(image::Size(rows_.size(), columns_.size()),
                  [&](int y, int x) { return rows_[y] + columns_[x]; });
  }

 private:
  void look_at(Tensor masks) {
    masks_ = std::move(masks);
    rows_.resize(masks_.shape()[axis_]);
    columns_.resize(masks_.shape()[axis_ + 1]);
    std::iota(columns_.begin(), columns_.end(), 0);
    for (std::int64_t y = 0; y < std::ssize(rows_); ++y) rows_[y] = y * std::ssize(columns_);
  }

  Tensor warped(const media::Projective& map, image::Size size) const {
    const auto at = [](const Offsets& offsets, double position) {
      const bool is_inside = position >= 0 && position < static_cast<double>(offsets.size());
      return is_inside ? offsets[static_cast<std::size_t>(position)] : kOutside;
    };
    return gather(size, [&](int y, int x) {
      const media::Point source = map({x + 0.5, y + 0.5});
      return at(rows_, source.y) + at(columns_, source.x);
    });
  }

  template <class Find>
  Tensor gather(image::Size size, const Find& find) const {
    Shape shape = masks_.shape();
    shape[axis_] = size.height;
    shape[axis_ + 1] = size.width;
    Tensor result = Tensor::empty(masks_.dtype(), shape);
    if (shape.elements() == 0) return result;
    fill_with(result.bytes(), fill_.bytes());
    const std::int64_t planes = axis_ == 1 ? shape[0] : 1;
    const std::size_t pixel = result.bytes().size() / planes / size.height / size.width;
    const auto copy = [&](auto bytes) { copy_pixels(find, planes, size, bytes, result.data()); };
    // A size that the compiler knows makes each copy one instruction.
    switch (pixel) {
      case 1: copy(std::integral_constant<std::size_t, 1>()); break;
      case 4: copy(std::integral_constant<std::size_t, 4>()); break;
      case 8: copy(std::integral_constant<std::size_t, 8>()); break;
      default: copy(pixel);
    }
    return result;
  }

  template <class Find, class Bytes>
  void copy_pixels(const Find& find, std::int64_t planes, image::Size size, Bytes pixel,
                   std::byte* out) const {
    for (std::int64_t plane = 0; plane < planes; ++plane) {
      const std::byte* source = masks_.data() + (masks_.bytes().size() / planes * plane);
      for (int y = 0; y < size.height; ++y) {
        for (int x = 0; x < size.width; ++x, out += pixel) {
          const std::int64_t offset = find(y, x);
          if (offset >= 0) std::memcpy(out, source + (offset * pixel), pixel);
        }
      }
    }
  }

  std::size_t axis_;
  const Tensor& fill_;
  Tensor masks_;
  Offsets rows_;
  Offsets columns_;
};

}  // namespace

Tensor move_masks(Tensor masks, std::size_t height_axis, const Tensor& fill, const Moves& moves) {
  if (!moves.start) return masks;
  const Shape shape = masks.shape();
  if (shape[height_axis] != moves.start->height || shape[height_axis + 1] != moves.start->width) {
    fail<DataError>("it is {}x{}, but the image is {}x{}", shape[height_axis + 1],
                    shape[height_axis], moves.start->width, moves.start->height);
  }
  if (moves.list.empty()) return masks;
  MaskView view(std::move(masks), height_axis, fill);
  for (const Move& move : moves.list) view.follow(move);
  return view.render();
}

}  // namespace feedline
