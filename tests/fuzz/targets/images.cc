// PNG, BMP, PNM and EXIF, and what is made of the other codecs' results.

#include <feedline/image.h>

#include "support.h"

std::vector<feedline::fuzz::Way> feedline::fuzz::ways() {
  using enum image::Mode;
  return {
      through({image::decode()}),
      through({image::decode({.mode = gray, .orient = true})}),
      through({image::decode({.mode = unchanged, .allow_truncated = true})}),
      through({image::decode({.orient = true}), image::random_resized_crop({.size = 5})}),
  };
}
