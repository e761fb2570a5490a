#pragma once

#include "inspect/contents.h"
#include "inspect/surface.h"

namespace feedline::inspect {

/// Draws a sample's masks, boxes and keypoints over `panel`, which shows an image of shape
/// `image`. Returns for each field whether it has been drawn.
std::vector<bool> annotate(Surface& panel, const Shape& image, const Schema& schema,
                           const Contents& contents, const Value::List& class_names);

}  // namespace feedline::inspect
