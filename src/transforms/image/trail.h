#pragma once

#include <feedline/op.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "media/image/warp.h"

namespace feedline {

/// One change to where a picture's pixels lie.
struct Move {
  enum class Kind : std::uint8_t { shift, resize, flip_across, flip_down, transpose, warp };

  Kind kind;
  /// The picture's size afterwards.
  image::Size size;
  /// For a shift, which crops or pads: where the first pixel lands.
  int top = 0;
  int left = 0;
  image::PaddingMode padding = image::PaddingMode::constant;
  media::Affine warp{};
};

/// The moves that one sample's picture made, for its annotations to follow.
struct Trail {
  /// The picture's size before them. None until it has pixels.
  std::optional<image::Size> start;
  std::vector<Move> moves;
};

/// An op that runs other ops, whose moves it passes on.
class TrailingOp : public Op {
 public:
  /// `trail` may be null.
  virtual void apply_with(const Tensor& input, Random random, Slot& output, Trail* trail) const = 0;

  void apply(const Tensor& input, Random random, Slot& output) const final {
    apply_with(input, random, output, nullptr);
  }
};

}  // namespace feedline
