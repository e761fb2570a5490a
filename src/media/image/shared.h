#pragma once

#include <map>
#include <memory>

#include "media/image/image.h"

namespace feedline::media {

/// The files that several views of one sample decode alike. For one thread.
struct SharedDecodes {
  int views;
  /// Whole images, by the address of their files.
  std::map<const std::uint8_t*, Tensor> images{};
};

/// `image` of `file`, with the same pixels. It is decoded whole and once, if that costs less than
/// a crop for each view.
std::unique_ptr<Image> share_with_views(std::unique_ptr<Image> image, Bytes file,
                                        std::shared_ptr<SharedDecodes> shared);

}  // namespace feedline::media
