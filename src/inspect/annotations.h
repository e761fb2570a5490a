#pragma once

#include "inspect/contents.h"
#include "inspect/surface.h"

namespace feedline::inspect {

/// Draws a sample's masks, boxes and keypoints over `panel`, which shows a picture of shape
/// `picture`. Returns for each field whether it has been drawn.
std::vector<bool> annotate(Surface& panel, const Shape& picture, const Schema& schema,
                           const Contents& contents, const Value::List& class_names);

}  // namespace feedline::inspect
