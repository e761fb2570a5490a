#pragma once

#include <feedline/format.h>

#include <string>

namespace feedline::coco {

/// Whether a file begins like COCO's annotations.
bool looks_like_coco(const Probe& file);

/// Whether a folder has annotation files where COCO or Roboflow keep them.
bool is_root(const Probe& folder);

/// The annotation file in `root` for the options `split` and `keypoints`.
std::string annotations_in(const FileSystem& fs, const std::string& root, const Options& options);

}  // namespace feedline::coco
