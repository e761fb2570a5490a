#pragma once

#include <feedline/step.h>

#include "ops/annotations/annotations.h"

namespace feedline {

/// The step before a map's ops, which gives them an empty list of moves.
StepPtr start_moves(const Annotations& annotations);

/// The step after them, which moves the annotations. `base` is the dataset that the plan reads.
StepPtr follow_moves(Annotations annotations, Dataset base);

}  // namespace feedline
