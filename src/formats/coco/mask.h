#pragma once

#include <feedline/image.h>

#include <cstdint>
#include <string_view>
#include <vector>

#include "formats/coco/document.h"

namespace feedline::coco {

/// Pixels [begin, end), numbered column by column.
struct Run {
  std::int64_t begin;
  std::int64_t end;
};

/// The run lengths in COCO's string form.
std::vector<std::int64_t> unpack_counts(std::string_view packed);

/// The pixels of a shape, exactly as pycocotools has them. Runs may overlap.
std::vector<Run> rasterize(const Segmentation& shape, image::Size size);

/// Sets the runs' pixels in an image that is stored row by row.
template <class T>
void fill_runs(const std::vector<Run>& runs, image::Size size, T value, T* pixels) {
  for (const Run run : runs) {
    std::int64_t x = run.begin / size.height;
    std::int64_t y = run.begin % size.height;
    for (std::int64_t left = run.end - run.begin; left > 0; --left) {
      pixels[(y * size.width) + x] = value;
      if (++y < size.height) continue;
      y = 0;
      ++x;
    }
  }
}

}  // namespace feedline::coco
