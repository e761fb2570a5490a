#include "event.h"

#include <exception>
#include <optional>

namespace feedline::gpu {
namespace {

class EventFence final : public Fence {
 public:
  EventFence(CUcontext context, cudaStream_t stream) : context_(context), stream_(stream) {
    try_to_record();
  }

  State poll() noexcept override {
    if (state_ == State::unrecorded) try_to_record();
    if (state_ == State::pending && event_ && event_->is_passed()) state_ = State::passed;
    return state_;
  }

  void wait() override {
    if (state_ == State::unrecorded) record();
    if (state_ == State::pending && event_) event_->wait();
  }

 private:
  void record() {
    const OnGpu on(context_);
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    check(cudaStreamIsCapturing(stream_, &capture), "look at a stream");
    // The event would become a part of the graph, and could never be queried.
    if (capture != cudaStreamCaptureStatusNone)
      fail("cannot wait for a stream that is capturing a CUDA graph");
    event_.emplace(context_).record(stream_);
    state_ = State::pending;
  }

  void try_to_record() noexcept {
    try {
      record();
    } catch (const std::exception&) {
      event_.reset();
    }
  }

  CUcontext context_;
  cudaStream_t stream_;
  std::optional<Event> event_;
  State state_ = State::unrecorded;
};

}  // namespace

Event::Event(CUcontext context) : context_(context) {
  const OnGpu on(context_);
  check(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming | cudaEventBlockingSync),
        "make an event");
}

Event::~Event() {
  const OnGpu on(context_, std::nothrow);
  cudaEventDestroy(event_);
}

void Event::record(cudaStream_t stream) {
  const OnGpu on(context_);
  check(cudaEventRecord(event_, stream), "record an event");
}

bool Event::is_passed() const {
  const OnGpu on(context_, std::nothrow);
  return cudaEventQuery(event_) == cudaSuccess;
}

void Event::wait() const {
  const OnGpu on(context_);
  check(cudaEventSynchronize(event_), "finish its work");
}

std::unique_ptr<Fence> new_fence(CUcontext context, cudaStream_t stream) {
  return std::make_unique<EventFence>(context, stream);
}

}  // namespace feedline::gpu
