#pragma once

#include <feedline/format.h>

#include <string>
#include <vector>

#include "formats/file/catalog.h"
#include "formats/video/sampler.h"

namespace feedline {

/// The videos of a dataset. A list may name a file many times.
struct VideoCatalog {
  FileCatalog files;
  /// One for each file, or none.
  std::vector<Excerpt> excerpts{};
};

/// From `paths` and the video readers' options.
VideoCatalog list_videos(const std::vector<std::string>& paths, const Options& options);

/// Whether a file is a video, or a list of them.
bool looks_like_videos(const Probe& probe);

}  // namespace feedline
