#pragma once

#include <feedline/cuda.h>

#include <algorithm>
#include <functional>
#include <mutex>
#include <tuple>
#include <utility>
#include <vector>

#include "gpu/gpu.h"

namespace feedline::gpu {

/// A JPEG for the GPU to decode.
struct Jpeg {
  JpegTask task;
  JpegBackend backend;
  int height;
  int width;
  /// Gives the same image from the host, in case the GPU refuses it.
  std::function<Tensor()> decode_on_host;
};

/// What a GPU is to do for one batch. Many threads add to it, and then one runs it, with a few
/// large copies and one launch for each kind of task. Nothing happens on the GPU before that.
class Work {
 public:
  /// Pinned memory to fill, and where `run` sends it.
  struct Staged {
    std::span<std::byte> host;
    std::byte* device;
  };

  explicit Work(std::shared_ptr<Gpu> gpu) : gpu_(std::move(gpu)) {}

  Gpu& gpu() const { return *gpu_; }
  /// Not while threads add to it.
  const GpuStats& stats() const { return stats_; }

  /// These last until the end of `run`.
  Staged stage(std::size_t bytes);
  std::byte* scratch(std::size_t bytes);
  template <class T>
  const T* send(const std::vector<T>& values) {
    const Staged staged = stage(values.size() * sizeof(T));
    std::ranges::copy(std::as_bytes(std::span(values)), staged.host.begin());
    return reinterpret_cast<const T*>(staged.device);
  }
  void keep(Tensor source);
  /// Where tasks find a tensor, which may lie anywhere.
  const std::byte* on_gpu(const Tensor& source);

  /// JPEGs are decoded before all other tasks. Their bytes must be kept.
  void decode(Jpeg jpeg);
  /// No task may read what another writes.
  template <class Task>
  void add(const Task& task) {
    const std::scoped_lock lock(mutex_);
    std::get<std::vector<Task>>(tasks_).push_back(task);
  }

  /// Will put `value`, which may lie anywhere, at `out` on the GPU.
  void write(const Tensor& value, std::byte* out);
  /// The same, into a new tensor.
  Tensor upload(const Tensor& value);
  /// Small ones share blocks, which keeps a list of many cheap.
  Tensor output(DType dtype, const Shape& shape);

  /// Returns when all is done. More may be added afterwards.
  void run();
  void run_on(Stream& stream);
  /// A copy on the host, at once.
  Tensor download(const Tensor& value);

 private:
  /// Hands out pieces of blocks that grow in size.
  struct Arena {
    struct Chunk {
      Tensor block;
      std::size_t used = 0;
    };

    Tensor take(Gpu& gpu, Gpu::Use use, std::size_t bytes, std::size_t first_chunk);

    std::vector<Chunk> chunks;
  };

  void transfer(const Tensor& pinned, std::byte* out);
  void leave_to_host(const Jpeg& refused);
  void enqueue_jpegs(Stream& stream, std::span<const Jpeg> jpegs);
  void enqueue(Stream& stream);

  std::shared_ptr<Gpu> gpu_;
  std::mutex mutex_;
  /// The same pieces on either side.
  Arena pinned_;
  Arena received_;
  Arena scratch_;
  Arena outputs_;
  std::vector<Tensor> kept_;
  std::vector<CopyTask> transfers_;
  std::vector<Jpeg> jpegs_;
  std::tuple<std::vector<RenderTask>, std::vector<CopyTask>, std::vector<ArrangeTask>> tasks_;
  GpuStats stats_;
};

/// A copy of `value` on `device`, which is complete on return. Text stays as it is.
Tensor copy_to(Device device, const Tensor& value);

}  // namespace feedline::gpu
