#pragma once

#include <feedline/image.h>

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "media/image/warp.h"

namespace feedline {

/// One change to where an image's pixels lie.
struct Move {
  enum class Kind : std::uint8_t { shift, resize, flip_across, flip_down, transpose, warp };

  Kind kind;
  /// The image's size afterwards.
  image::Size size;
  /// For a shift, which crops or pads: where the first pixel lands.
  int top = 0;
  int left = 0;
  image::PaddingMode padding = image::PaddingMode::constant;
  /// Whether a box leaves unless its centre stays inside.
  bool needs_centers = false;
  media::Projective warp{};
};

/// What turns stored pixels upright, in this order.
struct Turn {
  /// `orientation` is as in EXIF, from 1 to 8.
  explicit Turn(int orientation)
      : transposes(orientation >= 5),
        flips_across(orientation % 4 == 2 || orientation % 4 == 3),
        flips_down(orientation % 4 == 3 || orientation % 4 == 0) {}

  bool transposes;
  bool flips_across;
  bool flips_down;
};

/// The moves that one sample's image made, for its annotations to follow.
struct Moves {
  struct Decoding {
    image::Size stored_size;
    int orientation;
    /// As `decode` was told.
    std::optional<bool> orient;
  };

  /// If the image was decoded before the moves.
  std::optional<Decoding> decoding;
  /// The image's size before them. None until it has pixels.
  std::optional<image::Size> start;
  std::vector<Move> list;
  /// Only for ops that read them: the boxes before the moves, as corners in pixels or fractions.
  std::vector<std::array<double, 4>> boxes{};
  bool are_boxes_fractions = false;
};

}  // namespace feedline
