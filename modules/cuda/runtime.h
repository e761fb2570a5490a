#pragma once

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <string_view>

#include "gpu/driver.h"

// What all parts of the module share.

namespace feedline::gpu {

/// Throws an Error that names `doing` and the cause, unless `status` is success.
void check(cudaError_t status, std::string_view doing);

std::uintptr_t current_context();

/// While it lives, this thread's calls go to one GPU, and do not disturb a graph that the program
/// is capturing. If that fails, so do the calls.
class OnGpu {
 public:
  explicit OnGpu(int number);
  OnGpu(const OnGpu&) = delete;
  OnGpu& operator=(const OnGpu&) = delete;
  ~OnGpu();

 private:
  std::uintptr_t outer_context_ = current_context();
  cudaStreamCaptureMode outer_mode_ = cudaStreamCaptureModeRelaxed;
};

/// A function of a library that is loaded at run time, for a member named `library`. Null without.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define FEEDLINE_LOAD(function)    \
  decltype(&::function) function = \
      library == nullptr ? nullptr \
                         : reinterpret_cast<decltype(&::function)>(dlsym(library, #function))
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace feedline::gpu
