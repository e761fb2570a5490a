#pragma once

#include <memory>
#include <string>
#include <vector>

#include "media/image/plan.h"

namespace feedline::media {

/// One image of a collage. It shows in `place`, which has its size.
struct Tile {
  std::shared_ptr<ImagePlan> image;
  Rect place;
  /// Where it is from, for its errors.
  std::string source;
};

/// The part that two rectangles share. Its extents may be 0.
Rect overlap(const Rect& one, const Rect& other);

/// An image of tiles that do not overlap, with `fill` between them. Only what is asked for is
/// decoded. Tiles of different types or channels are a DataError.
std::unique_ptr<Image> make_collage(Size size, std::vector<Tile> tiles, const image::Fill& fill);

}  // namespace feedline::media
