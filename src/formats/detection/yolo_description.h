#pragma once

#include <feedline/file_system.h>
#include <feedline/schema.h>

#include <optional>
#include <string>
#include <vector>

#include "formats/detection/yolo_labels.h"

namespace feedline::detection {

/// What data.yaml or obj.data says.
struct YoloDescription {
  /// Ultralytics' `path`, or empty.
  std::string root;
  /// For each split, its folders and lists of images, as they are written.
  Named<std::vector<std::string>> splits;
  std::vector<std::string> names;
  /// Darknet keeps the names in a file.
  std::string names_file;
  YoloLines lines;
  std::optional<FlipPairs> flip_pairs;
};

/// Darknet's if the name ends in .data, and otherwise Ultralytics'. Errors name the file.
YoloDescription read_description(const FileSystem& fs, const std::string& path);

}  // namespace feedline::detection
