#include "device.h"

#include <mutex>

#include "direct_storage.h"
#include "jpeg.h"
#include "kernels.h"
#include "runtime.h"

namespace feedline::gpu {
namespace {

class EventFence final : public Fence {
 public:
  EventFence(int number, cudaStream_t stream) : number_(number) {
    const OnGpu on(number_);
    cudaEvent_t event = nullptr;
    // A waiting thread sleeps, and leaves its core to the other workers.
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming | cudaEventBlockingSync),
          "make an event");
    event_.reset(event);
    check(cudaEventRecord(event, stream), "record an event");
  }

  EventFence(const EventFence&) = delete;
  EventFence& operator=(const EventFence&) = delete;

  // On a thread without a context, the runtime would start one on GPU 0.
  ~EventFence() override {
    const OnGpu on(number_);
    event_.reset();
  }

  bool is_passed() const override {
    const OnGpu on(number_);
    return cudaEventQuery(event_.get()) == cudaSuccess;
  }

  void wait() const override {
    const OnGpu on(number_);
    check(cudaEventSynchronize(event_.get()), "finish its work");
  }

 private:
  int number_;
  std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)> event_{nullptr, cudaEventDestroy};
};

class CudaDevice final : public Backend {
 public:
  explicit CudaDevice(int number) : number_(number) {}

  int number() const { return number_; }

  std::byte* allocate(Place place, std::size_t bytes) override {
    const OnGpu on(number_);
    void* memory = nullptr;
    const cudaError_t status =
        place == Place::device ? cudaMalloc(&memory, bytes) : cudaMallocHost(&memory, bytes);
    if (status == cudaErrorMemoryAllocation) return nullptr;
    check(status, "allocate memory");
    return static_cast<std::byte*>(memory);
  }

  void free(Place place, std::byte* memory) noexcept override {
    const OnGpu on(number_);
    cudaDeviceSynchronize();
    (place == Place::device ? cudaFree : cudaFreeHost)(memory);
  }

  std::array<std::size_t, 2> memory() override {
    const OnGpu on(number_);
    std::size_t available = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&available, &total), "tell its memory");
    return {available, total};
  }

  std::uintptr_t context() override {
    const OnGpu on(number_);
    return current_context();
  }

  std::unique_ptr<Stream> new_stream() override;

  std::unique_ptr<Fence> fence(std::uintptr_t stream) override {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): DLPack passes streams as numbers.
    return std::make_unique<EventFence>(number_, reinterpret_cast<cudaStream_t>(stream));
  }

  bool can_decode(std::span<const std::byte> jpeg) override {
    const OnGpu on(number_);
    return engine() != nullptr && engine()->can_decode(jpeg);
  }

  bool has_direct_storage() override {
    const OnGpu on(number_);
    return direct_storage::is_present();
  }

  bool read_directly(const std::string& path, std::int64_t offset,
                     std::span<std::byte> out) override {
    const OnGpu on(number_);
    return direct_storage::read(path, offset, out);
  }

  JpegEngine* engine() {
    std::call_once(has_tried_engine_, [&] { engine_ = JpegEngine::open(); });
    return engine_.get();
  }

 private:
  int number_;
  std::once_flag has_tried_engine_;
  std::unique_ptr<JpegEngine> engine_;
};

class CudaStream final : public Stream {
 public:
  explicit CudaStream(CudaDevice& device) : device_(device) {
    const OnGpu on(device_.number());
    check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "make a stream");
  }
  CudaStream(const CudaStream&) = delete;
  CudaStream& operator=(const CudaStream&) = delete;

  ~CudaStream() override {
    const OnGpu on(device_.number());
    jpegs_.reset();
    cudaStreamDestroy(stream_);
  }

  std::uintptr_t handle() const override { return reinterpret_cast<std::uintptr_t>(stream_); }

  void copy(const std::byte* from, std::byte* to, std::size_t bytes) override {
    const OnGpu on(device_.number());
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), "copy");
  }

  void launch(Launch<CopyTask> launch) override { start(launch); }
  void launch(Launch<ArrangeTask> launch) override { start(launch); }
  void launch(Launch<RenderTask> launch) override { start(launch); }

  bool decode(std::span<const JpegTask> images) override {
    const OnGpu on(device_.number());
    if (!jpegs_ || has_refused_) jpegs_ = device_.engine()->new_decoder();
    has_refused_ = !jpegs_ || !jpegs_->decode(images, stream_);
    return !has_refused_;
  }

  void wait() override { EventFence(device_.number(), stream_).wait(); }

 private:
  template <class Task>
  void start(Launch<Task> launch) {
    const OnGpu on(device_.number());
    check(launch_kernel(launch, stream_), "launch a kernel");
  }

  CudaDevice& device_;
  cudaStream_t stream_ = nullptr;
  std::unique_ptr<JpegEngine::Decoder> jpegs_;
  bool has_refused_ = false;
};

std::unique_ptr<Stream> CudaDevice::new_stream() { return std::make_unique<CudaStream>(*this); }

}  // namespace

std::unique_ptr<Backend> open_device(int number) { return std::make_unique<CudaDevice>(number); }

}  // namespace feedline::gpu
