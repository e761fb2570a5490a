#include "ops/annotations/orientation.h"

#include <algorithm>
#include <cstdlib>

#include "core/error.h"

namespace feedline {
namespace {

image::Size upright_size(const Moves::Decoding& photo) {
  const image::Size stored = photo.stored_size;
  return Turn(photo.orientation).transposes ? image::Size(stored.width, stored.height) : stored;
}

bool fits(image::Size size, image::Size stated, bool in_proportion) {
  if (!in_proportion) return size == stated;
  // Each side of a scaled image may have been rounded.
  const std::int64_t skew =
      (std::int64_t{size.height} * stated.width) - (std::int64_t{size.width} * stated.height);
  return std::abs(skew) <= std::max({size.height, size.width, stated.height, stated.width});
}

bool lie_on_upright(const Moves::Decoding& photo, const OrientationClues& clues) {
  if (const auto& size = clues.size) {
    const bool is_stored = fits(photo.stored_size, *size, clues.are_fractions);
    const bool is_upright = fits(upright_size(photo), *size, clues.are_fractions);
    if (!is_stored && !is_upright) {
      fail<DataError>("its annotations are for an image of {}x{}, but it is {}x{}", size->width,
                      size->height, upright_size(photo).width, upright_size(photo).height);
    }
    if (is_stored != is_upright) return is_upright;
  }
  if (photo.orientation == 1 || clues.is_upright_by_convention) return true;
  if (photo.orient) return *photo.orient && !clues.are_named;
  fail<OptionError>(
      "its EXIF orientation is {}, and nothing tells which way its annotations were drawn. If on "
      "the stored pixels, decode with orient=False; if on the upright photo, with orient=True in a "
      "map that does not name them",
      photo.orientation);
}

}  // namespace

Moves from_annotated_image(Moves moves, const OrientationClues& clues) {
  if (!moves.decoding) return moves;
  const Moves::Decoding& photo = *moves.decoding;
  const bool was_turned = photo.orient.value_or(true);
  if (lie_on_upright(photo, clues) == was_turned) return moves;

  const Turn turn(photo.orientation);
  const image::Size upright = upright_size(photo);
  std::vector<Move> turns;
  if (turn.transposes && was_turned) turns.push_back({Move::Kind::transpose, upright});
  if (turn.flips_across) turns.push_back({Move::Kind::flip_across, upright});
  if (turn.flips_down) turns.push_back({Move::Kind::flip_down, upright});
  if (turn.transposes && !was_turned) turns.push_back({Move::Kind::transpose, photo.stored_size});
  moves.start = was_turned ? photo.stored_size : upright;
  moves.list.insert(moves.list.begin(), turns.begin(), turns.end());
  return moves;
}

}  // namespace feedline
