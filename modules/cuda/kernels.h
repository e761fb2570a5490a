#pragma once

#include <cuda_runtime_api.h>

#include "gpu/driver.h"

namespace feedline::gpu {

/// Defined for the three kinds of task.
template <class Task>
cudaError_t launch_kernel(Launch<Task> launch, cudaStream_t stream);

}  // namespace feedline::gpu
