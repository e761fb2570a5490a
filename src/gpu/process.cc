#include "gpu/process.h"

#include <unistd.h>

#include <atomic>

#include "core/error.h"
#include "core/module.h"

namespace feedline::gpu {
namespace {

std::atomic<pid_t> cuda_process = 0;

Driver* start_cuda() {
  const auto entry = reinterpret_cast<Driver* (*)(Fail)>(
      load_module("cuda", kInterfaceVersion,
                  "no device can be used: Feedline was built without CUDA. Install it again with "
                  "nvcc on the PATH"));
  Driver* loaded = entry([](const std::string& message) { throw Error(message); });
  loaded->device_count();
  cuda_process = getpid();
  return loaded;
}

}  // namespace

Driver& driver() {
  static Driver* const started = start_cuda();
  require_unforked();
  return *started;
}

bool is_forked() { return cuda_process != 0 && cuda_process != getpid(); }

void require_unforked() {
  if (is_forked())
    fail<Error>("CUDA was used before this process forked: start it with 'spawn' instead");
}

}  // namespace feedline::gpu
