#pragma once

#include <string>

#include "containers/layout/listings.h"
#include "containers/layout/probe.h"

// What a folder holds, judged by the first few folders of its tree.

namespace feedline {

/// A file that shows a folder's format. Empty if the folder is for the `file` reader: one of images
/// or audio, or of nothing that is known.
std::string typical_file(Listings& listings, const Recognize& recognize, const std::string& folder);

/// Whether there is more in it than notes, indexes and code.
bool holds_samples(Listings& listings, const std::string& folder);

/// Whether there are images, audio or videos in it.
bool holds_media(Listings& listings, const std::string& folder);

}  // namespace feedline
