#include "device.h"

#include <bit>
#include <optional>

#include "direct_storage.h"
#include "event.h"
#include "jpeg.h"
#include "kernels.h"
#include "runtime.h"

namespace feedline::gpu {
namespace {

class CudaStream final : public Stream {
 public:
  CudaStream(CUcontext context, JpegEngine& engine)
      : context_(context), engine_(engine), done_(context) {
    const OnGpu on(context_);
    int lowest = 0;
    int highest = 0;
    check(cudaDeviceGetStreamPriorityRange(&lowest, &highest), "tell the streams' priorities");
    // The kernels are short, and would otherwise queue behind the model's.
    check(cudaStreamCreateWithPriority(&stream_, cudaStreamNonBlocking, highest), "make a stream");
  }

  ~CudaStream() override {
    const OnGpu on(context_, std::nothrow);
    jpegs_.reset();
    cudaStreamDestroy(stream_);
  }

  std::uintptr_t handle() const override { return reinterpret_cast<std::uintptr_t>(stream_); }

  void copy(const std::byte* from, std::byte* to, std::size_t bytes) override {
    const OnGpu on(context_);
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), "copy");
  }

  void launch(Launch<CopyTask> launch) override { start(launch); }
  void launch(Launch<ArrangeTask> launch) override { start(launch); }
  void launch(Launch<RenderTask> launch) override { start(launch); }

  bool decode(std::span<const JpegTask> images) override {
    const OnGpu on(context_);
    if (!jpegs_) jpegs_.emplace(engine_);
    return jpegs_->decode(images, stream_);
  }

  void wait() override {
    done_.record(stream_);
    done_.wait();
  }

 private:
  template <class Task>
  void start(Launch<Task> launch) {
    const OnGpu on(context_);
    check(launch_kernel(launch, stream_), "launch a kernel");
  }

  CUcontext context_;
  JpegEngine& engine_;
  /// Made beforehand, so that a lack of memory cannot keep `wait` from waiting.
  Event done_;
  cudaStream_t stream_ = nullptr;
  std::optional<JpegBatchDecoder> jpegs_;
};

class CudaDevice final : public Backend {
 public:
  explicit CudaDevice(int number) : context_(primary_context(number)) {}

  std::byte* allocate(Place place, std::size_t bytes) override {
    const OnGpu on(context_);
    void* memory = nullptr;
    const cudaError_t status =
        place == Place::device ? cudaMalloc(&memory, bytes) : cudaMallocHost(&memory, bytes);
    if (status == cudaErrorMemoryAllocation) return nullptr;
    check(status, "allocate memory");
    return static_cast<std::byte*>(memory);
  }

  void free(Place place, std::byte* memory) noexcept override {
    const OnGpu on(context_, std::nothrow);
    (place == Place::device ? cudaFree : cudaFreeHost)(memory);
  }

  std::array<std::size_t, 2> memory() override {
    const OnGpu on(context_);
    std::size_t available = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&available, &total), "tell its memory");
    return {available, total};
  }

  std::uintptr_t context() override { return reinterpret_cast<std::uintptr_t>(context_); }

  std::unique_ptr<Stream> new_stream() override {
    return std::make_unique<CudaStream>(context_, jpeg_engine_);
  }

  std::unique_ptr<Fence> fence(std::uintptr_t stream) override {
    return new_fence(context_, std::bit_cast<cudaStream_t>(stream));
  }

  JpegSupport start_jpeg_decoder(bool accepts_hybrid) override {
    return jpeg_engine_.start(accepts_hybrid);
  }

  bool can_decode(std::span<const std::byte> jpeg, int height, int width) override {
    return jpeg_engine_.can_decode(jpeg, height, width);
  }

  std::string why_no_direct_storage() override { return direct_storage_.absence(); }

  bool read_directly(const std::string& path, std::int64_t offset,
                     std::span<std::byte> out) override {
    return direct_storage_.read(path, offset, out);
  }

 private:
  CUcontext context_;
  JpegEngine jpeg_engine_{context_};
  DirectStorage direct_storage_{context_};
};

}  // namespace

std::unique_ptr<Backend> open_device(int number) { return std::make_unique<CudaDevice>(number); }

}  // namespace feedline::gpu
