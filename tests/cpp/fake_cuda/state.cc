// The lock, the log of calls, injected failures and contexts.

#include "state.h"

#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>

#include "control.h"

struct CUctx_st {
  int gpu;
};

namespace feedline::fake_cuda {
namespace {

struct Calls {
  std::mutex mutex;
  pid_t process = 0;
  std::vector<std::string> log;
  int until_failure = -1;
  std::string failed;
  int exclusive_gpu = -1;
};

Calls& calls() {
  static auto* const only = new Calls;
  return *only;
}

std::array<CUctx_st, kGpus> primary_contexts{{{0}, {1}}};

/// Trivial, so that it is still there while statics are destroyed.
struct Thread {
  CUcontext& context() { return stack.at(depth); }

  std::array<CUcontext, 8> stack{};
  std::size_t depth = 0;
  /// The runtime remembers it, even once the context has gone.
  int last_gpu = 0;
  cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;
};
thread_local Thread this_thread;

/// Switching contexts fails only once the driver is gone.
CUresult status_of_switch(const Call& call) {
  if (!call.fails()) return CUDA_SUCCESS;
  abandon_work();
  return CUDA_ERROR_DEINITIALIZED;
}

}  // namespace

void rule(bool holds, const std::string& broken) {
  if (holds) return;
  std::fprintf(stderr, "A rule of CUDA was broken: %s\n", broken.c_str());
  std::abort();
}

Lock::Lock() : unique_lock(calls().mutex) {}

Call::Call(std::string name) : name_(std::move(name)) {
  Calls& all = calls();
  if (all.process == 0) all.process = getpid();
  rule(all.process == getpid(), name_ + " is called in a forked child");
  all.log.push_back(name_);
  fails_ = all.until_failure == 0;
  if (all.until_failure >= 0) --all.until_failure;
  if (fails_) all.failed = name_;
}

int Call::gpu() const {
  rule(this_thread.context() != nullptr, name_ + " is called without a context");
  return this_thread.context()->gpu;
}

void Call::require_gpu(int wanted) const {
  if (!has_failed()) rule(gpu() == wanted, name_ + " is called on another GPU");
}

void Call::is_unsafe_in_capture() const {
  if (this_thread.capture_mode != cudaStreamCaptureModeRelaxed) break_capture();
}

bool has_failed() { return !calls().failed.empty(); }

std::map<std::string, int>& object_counts() {
  static auto* const counts = new std::map<std::string, int>;
  return *counts;
}

std::vector<std::string> take_calls() {
  const Lock lock;
  return std::exchange(calls().log, {});
}

std::map<std::string, int> live_objects() {
  const Lock lock;
  std::erase_if(object_counts(), [](const auto& kind) { return kind.second == 0; });
  return object_counts();
}

void fail_call(int number) {
  const Lock lock;
  calls().until_failure = number;
  calls().failed.clear();
}

std::string failed_call() {
  const Lock lock;
  return calls().failed;
}

void set_exclusive(int gpu) {
  const Lock lock;
  calls().exclusive_gpu = gpu;
}

int current_gpu() { return this_thread.context() != nullptr ? this_thread.context()->gpu : -1; }

void set_current_gpu(int gpu) {
  this_thread.context() = gpu >= 0 ? &primary_contexts.at(gpu) : nullptr;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

cudaError_t cudaGetDeviceCount(int* count) {
  const Call call(__func__);
  *count = kGpus;
  return call.fails() ? cudaErrorInitializationError : cudaSuccess;
}

cudaError_t cudaGetDevice(int* gpu) {
  const Call call(__func__);
  *gpu = current_gpu() >= 0 ? current_gpu() : this_thread.last_gpu;
  return call.fails() ? cudaErrorInitializationError : cudaSuccess;
}

cudaError_t cudaSetDevice(int gpu) {
  const Call call(__func__);
  if (call.fails() || gpu == calls().exclusive_gpu) return cudaErrorDevicesUnavailable;
  set_current_gpu(this_thread.last_gpu = gpu);
  return cudaSuccess;
}

const char* cudaGetErrorString(cudaError_t status) {
  return status == cudaErrorDevicesUnavailable ? "the device is busy" : "a fake failure";
}

// It fails only for an unknown mode.
cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  std::swap(*mode, this_thread.capture_mode);
  return cudaSuccess;
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  const Call call(__func__);
  if (!call.fails()) *context = this_thread.context();
  return status_of_switch(call);
}

CUresult cuCtxSetCurrent(CUcontext context) {
  const Call call(__func__);
  this_thread.context() = context;
  return status_of_switch(call);
}

CUresult cuCtxPushCurrent(CUcontext context) {
  const Call call(__func__);
  rule(context != nullptr, "no context is pushed");
  if (!call.fails()) this_thread.stack.at(++this_thread.depth) = context;
  return status_of_switch(call);
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  const Call call(__func__);
  rule(this_thread.depth > 0 || has_failed(), "a context is popped that was not pushed");
  *context = this_thread.context();
  if (this_thread.depth > 0) --this_thread.depth;
  return call.fails() ? CUDA_ERROR_DEINITIALIZED : CUDA_SUCCESS;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace feedline::fake_cuda
