#pragma once

#include <feedline/format.h>

#include <string>
#include <vector>

#include "containers/files/catalog.h"
#include "formats/video/sampler.h"

namespace feedline {

/// The videos of a dataset. A list may name a file many times.
struct VideoCatalog {
  FileCatalog files;
  /// One for each file, or none.
  std::vector<Excerpt> excerpts{};
};

/// The request is that of a video format.
VideoCatalog list_videos(const OpenRequest& request);

/// Whether a file is a video, or a list of them.
bool looks_like_videos(const Probe& probe);

}  // namespace feedline
