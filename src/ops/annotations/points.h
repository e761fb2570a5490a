#pragma once

#include <feedline/tensor.h>

#include <span>
#include <utility>
#include <vector>

#include "core/boxes.h"
#include "media/image/moves.h"

// Coordinates that follow an image along its moves. All are float64, and are changed in place.

namespace feedline {

/// Boxes (M, 4) are clipped wherever the image is cut. Returns those of which something is left.
std::vector<std::int64_t> move_boxes(const Tensor& boxes, BoxFormat format, const Moves& moves);

/// What the moves leave of their own boxes, as corners in pixels.
std::vector<Box> boxes_after(const Moves& moves);

/// The corners of outlines (V, 2), which are not clipped.
void move_vertices(const Tensor& vertices, BoxFormat format, const Moves& moves);

/// Keypoints (..., K, 2 or 3) count pixels, as in torchvision. One with a visibility becomes all
/// zeros when it leaves the image.
void move_keypoints(const Tensor& keypoints, std::span<const std::pair<int, int>> flip_pairs,
                    const Moves& moves);

}  // namespace feedline
