#pragma once

#include <feedline/image.h>

#include <cstdint>
#include <optional>

namespace feedline::image {

/// `size` scaled so that its shorter side is `shorter`, or less if the longer would pass
/// `max_size`. It rounds down, as torchvision does.
Size with_shorter_side(Size size, std::int64_t shorter, std::optional<int> max_size = {});

}  // namespace feedline::image
