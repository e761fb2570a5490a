#include "gpu/arithmetic.h"
#include "kernels.h"

namespace feedline::gpu {
namespace {

constexpr int kThreads = 256;
// Several steps for each thread keep more loads in flight, and make a block worth starting.
constexpr int kStepsPerThread = 4;
constexpr std::int64_t kLongestGridSide = 65535;

/// A row of the grid for each task.
template <class Task>
__global__ void run_tasks(Launch<Task> launch) {
  const std::int64_t first = (std::int64_t{blockIdx.x} * kThreads) + threadIdx.x;
  const std::int64_t stride = std::int64_t{gridDim.x} * kThreads;
  for (std::int64_t number = blockIdx.y; number < launch.count; number += gridDim.y) {
    // A small task is quickest in registers, and a large one where it lies.
    using Held = std::conditional_t<sizeof(Task) <= 32, const Task, const Task&>;
    Held task = launch.tasks[number];
    const std::int64_t end = steps(task);
    for (std::int64_t step = first; step < end; step += stride) run(task, step);
  }
}

}  // namespace

template <class Task>
cudaError_t launch_kernel(Launch<Task> launch, cudaStream_t stream) {
  const std::int64_t blocks = ((launch.most_steps - 1) / (kThreads * kStepsPerThread)) + 1;
  const dim3 grid(std::min(blocks, kLongestGridSide), std::min(launch.count, kLongestGridSide));
  void* arguments[] = {&launch};
  return cudaLaunchKernel(run_tasks<Task>, grid, kThreads, arguments, 0, stream);
}

template cudaError_t launch_kernel(Launch<CopyTask>, cudaStream_t);
template cudaError_t launch_kernel(Launch<ArrangeTask>, cudaStream_t);
template cudaError_t launch_kernel(Launch<RenderTask>, cudaStream_t);

}  // namespace feedline::gpu
