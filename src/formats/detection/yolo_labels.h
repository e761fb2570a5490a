#pragma once

#include <string_view>
#include <vector>

#include "formats/detection/reader.h"

namespace feedline::detection {

/// What a dataset's description says of its lines.
struct YoloLines {
  /// 0 if it is not known.
  std::int64_t classes = 0;
  std::int64_t keypoints = 0;
  /// 2, or 3 with a visibility.
  std::int64_t numbers_per_keypoint = 0;
};

/// The objects of a label file, each once. A bad line is a DataError that names it.
std::vector<Object> parse_yolo(std::string_view text, const YoloLines& form);

}  // namespace feedline::detection
