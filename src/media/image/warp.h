#pragma once

#include "media/image/pixels.h"

namespace feedline::media {

/// Where a point of the output lies in the source. Pixels' centres are at halves.
struct Affine {
  double xx = 1;
  double xy = 0;
  double x0 = 0;
  double yx = 0;
  double yy = 1;
  double y0 = 0;
};

/// For uint8 pixels. What lies outside the source is `fill`.
void warp(const Pixels& source, const Affine& map, image::Interpolation interpolation,
          const image::Fill& fill, const Pixels& out);

/// Whether `warp_quickly` takes it: uint8 with up to four channels, and not huge.
bool can_warp_quickly(const Pixels& source);
/// With vectors, by nearest or bilinear sampling. `mode` is constant or edge.
void warp_quickly(const Pixels& source, const Affine& map, bool is_bilinear,
                  image::PaddingMode mode, const image::Fill& fill, const Pixels& out);

/// out(y, x) = source(x, y), for pixels of any type.
void transpose(const Pixels& source, const Pixels& out);

}  // namespace feedline::media
