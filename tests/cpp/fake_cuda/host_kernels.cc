// The module's kernels, compiled for the host. They have no barrier and no shared memory, so
// running a grid's threads one after another is exact.

#include <cuda_runtime_api.h>

#include <span>
#include <string>

#include "gpu/driver.h"
#include "state.h"

namespace feedline::gpu {
namespace {

// The fakes' lock guards them.
uint3 blockIdx;
uint3 threadIdx;
dim3 gridDim;

const char* name_of(const CopyTask* /*task*/) { return "gather "; }
const char* name_of(const ArrangeTask* /*task*/) { return "arrange "; }
const char* name_of(const RenderTask* /*task*/) { return "render "; }

void open_memory(fake_cuda::Access& access, const CopyTask& task) {
  access.open(task.from, task.bytes);
  access.open(task.to, task.bytes);
}

void open_memory(fake_cuda::Access& access, const ArrangeTask& task) {
  if (task.from != nullptr) access.open(task.from);
  access.open(task.to);
}

void open_memory(fake_cuda::Access& access, const RenderTask& task) {
  access.open(task.out);
  for (const RenderTask::Channel& source : std::span(task.sources).first(task.channels)) {
    access.open(source.levels);
    for (const RenderTask::Taps& taps : {source.rows, source.columns}) {
      access.open(taps.first);
      access.open(taps.weights);
      if (taps.fine_weights != nullptr) access.open(taps.fine_weights);
    }
  }
}

template <class Task>
cudaError_t cudaLaunchKernel(void (*kernel)(Launch<Task>), dim3 grid, dim3 block, void** arguments,
                             std::size_t /*shared_bytes*/, cudaStream_t stream) {
  const auto launch = *static_cast<Launch<Task>*>(arguments[0]);
  const auto run_grid = [=](fake_cuda::Access& access) {
    access.open(launch.tasks, launch.count * sizeof(Task));
    for (const Task& task : std::span(launch.tasks, launch.count)) open_memory(access, task);
    gridDim = grid;
    // Backwards, since nothing may rest on the order.
    for (blockIdx.y = grid.y; blockIdx.y-- > 0;) {
      for (blockIdx.x = grid.x; blockIdx.x-- > 0;) {
        for (threadIdx.x = block.x; threadIdx.x-- > 0;) kernel(launch);
      }
    }
  };
  return fake_cuda::launch(name_of(launch.tasks) + std::to_string(launch.count), grid, block,
                           stream, run_grid);
}

}  // namespace
}  // namespace feedline::gpu

#include "kernels.cu"

// The module looks for cuFile's kernel module with `access`.
// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker gives the name.
extern "C" int __wrap_access(const char* /*path*/, int /*mode*/) { return 0; }
