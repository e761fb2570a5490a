// Streams, which run as late as they may; events; launches; and graph capture.

#include <array>
#include <bit>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <set>
#include <thread>

#include "control.h"
#include "state.h"

namespace feedline::fake_cuda {
namespace {

constexpr int kHighestPriority = -5;

struct Stream {
  struct Queued {
    Operation operation;
    std::thread::id giver;
  };

  std::uint64_t end() const { return done + queue.size(); }
  /// False if it is too busy to get there.
  bool run_to(std::uint64_t point) {
    for (; done < point && !is_busy; ++done) {
      if (queue.front().operation) queue.front().operation();
      queue.pop_front();
    }
    return done >= point;
  }

  int gpu;
  bool is_busy = false;
  std::deque<Queued> queue{};
  std::uint64_t done = 0;
};

struct Event {
  int gpu;
  std::shared_ptr<Stream> stream{};
  std::uint64_t point = 0;
};

struct Streams {
  std::array<std::shared_ptr<Stream>, kGpus> defaults{std::make_shared<Stream>(Stream{0}),
                                                      std::make_shared<Stream>(Stream{1})};
  Handles<Stream> created{"stream"};
  /// Feedline's own, as opposed to a consumer's.
  std::set<Stream*> own;
  Handles<Event> events{"event"};
  std::condition_variable changed;
  const Stream* capturing = nullptr;
  bool is_capture_broken = false;
};

Streams& streams() {
  static auto* const only = new Streams;
  return *only;
}

const std::shared_ptr<Stream>& stream_of(cudaStream_t handle, int gpu) {
  if (handle == nullptr) return streams().defaults.at(gpu);
  const std::shared_ptr<Stream>& stream = streams().created.at(handle);
  rule(stream->gpu == gpu, "a stream is used on another GPU");
  return stream;
}

Stream& user_stream(std::uintptr_t handle) {
  return *stream_of(std::bit_cast<cudaStream_t>(handle), 0);
}

void wait_for(const std::shared_ptr<Stream>& stream, std::uint64_t point, Lock& lock) {
  streams().changed.wait(lock, [stream, point] { return stream->run_to(point); });
}

/// A failure in recording or waiting is one of earlier work, and ends all work.
cudaError_t fail_gpu() {
  abandon_work();
  return cudaErrorLaunchFailure;
}

}  // namespace

void enqueue(cudaStream_t handle, int gpu, Operation operation) {
  Stream& stream = *stream_of(handle, gpu);
  if (&stream == streams().capturing) break_capture();
  stream.queue.push_back({std::move(operation), std::this_thread::get_id()});
}

void synchronize(cudaStream_t handle, int gpu, Lock& lock) {
  const std::shared_ptr<Stream>& stream = stream_of(handle, gpu);
  wait_for(stream, stream->end(), lock);
}

void abandon_work() {
  for (Stream* stream : streams().own) {
    for (Stream::Queued& queued : stream->queue) {
      if (queued.giver == std::this_thread::get_id()) queued.operation = nullptr;
    }
  }
}

void break_capture() { streams().is_capture_broken = true; }

cudaError_t launch(const std::string& name, dim3 grid, dim3 block, cudaStream_t stream,
                   std::function<void(Access&)> run) {
  const Call call(name);
  const int gpu = call.gpu();
  rule(grid.x >= 1 && grid.x <= INT32_MAX && grid.y >= 1 && grid.y <= 65535 && grid.z == 1 &&
           block.x >= 1 && block.x <= 1024 && block.y == 1 && block.z == 1,
       "a launch has an invalid configuration");
  if (call.fails()) return cudaErrorLaunchOutOfResources;
  enqueue(stream, gpu, [gpu, run = std::move(run)] {
    Access access(gpu);
    run(access);
  });
  return cudaSuccess;
}

std::uintptr_t new_user_stream() {
  const Lock lock;
  cudaStream_t handle = nullptr;
  streams().created.add(&handle, {0});
  return std::bit_cast<std::uintptr_t>(handle);
}

void destroy_user_stream(std::uintptr_t stream) {
  const Lock lock;
  streams().created.remove(std::bit_cast<cudaStream_t>(stream));
}

void set_busy(std::uintptr_t stream, bool is_busy) {
  const Lock lock;
  user_stream(stream).is_busy = is_busy;
  streams().changed.notify_all();
}

void fill_later(std::uintptr_t stream, std::byte* memory, std::size_t bytes, int value) {
  const Lock lock;
  enqueue(std::bit_cast<cudaStream_t>(stream), 0, [=] {
    Access access(0);
    access.open(memory, bytes);
    std::memset(memory, value, bytes);
  });
}

void begin_capture(std::uintptr_t stream) {
  const Lock lock;
  streams().capturing = &user_stream(stream);
  streams().is_capture_broken = false;
}

bool end_capture() {
  const Lock lock;
  streams().capturing = nullptr;
  return !streams().is_capture_broken;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

cudaError_t cudaDeviceGetStreamPriorityRange(int* lowest, int* highest) {
  const Call call(__func__);
  call.gpu();
  *lowest = 0;
  *highest = kHighestPriority;
  return call.fails() ? cudaErrorUnknown : cudaSuccess;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  const Call call(__func__);
  rule(flags == cudaStreamNonBlocking && priority == kHighestPriority,
       "a stream would wait for the model's kernels");
  if (call.fails()) return cudaErrorMemoryAllocation;
  streams().created.add(stream, {call.gpu()});
  streams().own.insert(streams().created.at(*stream).get());
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t handle) {
  const Call call(__func__);
  const std::shared_ptr<Stream> stream = streams().created.remove(handle);
  call.require_gpu(stream->gpu);
  streams().own.erase(stream.get());
  stream->run_to(stream->end());
  return call.fails() ? cudaErrorLaunchFailure : cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  const Call call(__func__);
  const bool captures = stream_of(stream, call.gpu()).get() == streams().capturing;
  *status = captures ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  return call.fails() ? cudaErrorStreamCaptureImplicit : cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  const Call call(__func__);
  rule((flags & cudaEventBlockingSync) != 0, "waiting for an event would spin");
  if (call.fails()) return cudaErrorMemoryAllocation;
  streams().events.add(event, {call.gpu()});
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  const Call call(__func__);
  call.require_gpu(streams().events.remove(event)->gpu);
  return call.fails() ? cudaErrorLaunchFailure : cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t handle, cudaStream_t stream) {
  const Call call(__func__);
  Event& event = *streams().events.at(handle);
  rule(event.gpu == call.gpu(), "an event is recorded on another GPU");
  if (call.fails()) return fail_gpu();
  enqueue(stream, event.gpu, nullptr);
  event.stream = stream_of(stream, event.gpu);
  event.point = event.stream->end();
  return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t handle) {
  const Call call(__func__);
  call.is_unsafe_in_capture();
  const Event& event = *streams().events.at(handle);
  call.require_gpu(event.gpu);
  rule(event.stream != nullptr, "an event is queried that was never recorded");
  if (call.fails()) return cudaErrorLaunchFailure;
  return event.stream->run_to(event.point) ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaEventSynchronize(cudaEvent_t handle) {
  Call call(__func__);
  call.is_unsafe_in_capture();
  const Event& event = *streams().events.at(handle);
  rule(event.stream != nullptr, "an event is waited for that was never recorded");
  if (call.fails()) return fail_gpu();
  wait_for(event.stream, event.point, call);
  return cudaSuccess;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace feedline::fake_cuda
