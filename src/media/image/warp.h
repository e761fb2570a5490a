#pragma once

#include "media/image/pixels.h"
#include "media/image/projective.h"

namespace feedline::media {

/// How a warp computes a pixel.
struct Sampling {
  /// Any but Lanczos.
  image::Interpolation interpolation = image::Interpolation::nearest;
  /// What lies outside the source.
  image::Fill fill = {0};
  /// torch blends the outermost pixels with the fill. Pillow does not, and has a sharper cubic.
  /// This needs an affine map.
  bool is_pillows = false;
};

/// For pixels of any real type. uint8 ones are fast. The rows of `out` must be adjacent.
void warp(const Pixels& source, const Projective& map, const Sampling& sampling, const Pixels& out);

/// The part of a source of `size` that an output of `shown` can need. It is never empty.
Rect needed_by_warp(Size size, const Projective& map, Size shown);

/// Whether `warp_quickly` takes it: uint8 with up to four channels, and not huge.
bool can_warp_quickly(const Pixels& source);
/// With vectors. `mode` is constant or edge.
void warp_quickly(const Pixels& source, const Projective& map, const Sampling& sampling,
                  image::PaddingMode mode, const Pixels& out);

/// out(y, x) = source(x, y), for pixels of any type.
void transpose(const Pixels& source, const Pixels& out);

}  // namespace feedline::media
