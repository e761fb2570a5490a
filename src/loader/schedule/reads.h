#pragma once

#include <span>

#include "loader/order/epoch_plan.h"
#include "storage/prefetch/read_plan.h"

namespace feedline {

/// Adds what `draws` will need from storage. A sample that fails is left out, to fail when it is
/// read.
void plan_reads(const Reader& reader, std::span<const Draw> draws, ReadPlan& plan);

}  // namespace feedline
