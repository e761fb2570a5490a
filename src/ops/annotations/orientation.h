#pragma once

#include <feedline/reader.h>

#include <optional>

#include "media/image/moves.h"

namespace feedline {

/// What tells whether a photo's annotations lie on its stored pixels or on the upright photo.
struct OrientationClues {
  /// The size that the files state, or else a mask's.
  std::optional<image::Size> size;
  /// The annotations are fractions, so only the ratio of that size's sides counts.
  bool are_fractions = false;
  bool is_upright_by_convention = false;
  /// The call that decodes the photo names them.
  bool are_named = false;
};

/// `moves`, started from the image that the annotations lie on. Throws a DataError if that is
/// neither of the two, and an OptionError if it cannot be told.
Moves from_annotated_image(Moves moves, const OrientationClues& clues);

}  // namespace feedline
