#pragma once

#include <feedline/format.h>

#include "containers/files/catalog.h"
#include "formats/detection/yolo_description.h"

namespace feedline::detection {

/// One split of a YOLO dataset.
struct YoloFiles {
  /// With the names, wherever they were kept.
  YoloDescription description;
  FileCatalog images;
};

/// The request's path is a description, or a folder with or without one.
YoloFiles find_yolo_files(const OpenRequest& request);

int claim_yolo(const Probe& probe);

}  // namespace feedline::detection
