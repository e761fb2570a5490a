#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "gpu/driver.h"
#include "nvjpeg_api.h"
#include "runtime.h"

namespace feedline::gpu {

/// Destroys one of nvJPEG's objects.
struct NvjpegDeleter {
  void operator()(nvjpeg::Handle* handle) const;
  void operator()(nvjpeg::Parser* parser) const;
  void operator()(nvjpeg::State* state) const;
};
template <class T>
using NvjpegPtr = std::unique_ptr<T, NvjpegDeleter>;

/// nvJPEG on one GPU. Its methods are those of `Backend`. Thread-safe.
class JpegEngine {
 public:
  explicit JpegEngine(CUcontext context) : context_(context) {}
  JpegEngine(const JpegEngine&) = delete;
  JpegEngine& operator=(const JpegEngine&) = delete;
  ~JpegEngine();

  JpegSupport start(bool accepts_hybrid);
  bool can_decode(std::span<const std::byte> jpeg, int height, int width);

 private:
  friend class JpegBatchDecoder;

  nvjpeg::Status create(nvjpeg::Backend backend);
  NvjpegPtr<nvjpeg::Parser> take_parser();

  CUcontext context_;
  std::mutex mutex_;
  /// Once there is a handle, these three do not change.
  NvjpegPtr<nvjpeg::Handle> handle_;
  bool is_hardware_ = false;
  std::string why_no_hardware_;
  std::vector<NvjpegPtr<nvjpeg::Parser>> idle_parsers_;
};

/// Decodes one batch at a time, on the current GPU.
class JpegBatchDecoder {
 public:
  /// The engine must have started, and must outlive it.
  explicit JpegBatchDecoder(const JpegEngine& engine);

  bool decode(std::span<const JpegTask> images, cudaStream_t stream);

 private:
  const JpegEngine& engine_;
  NvjpegPtr<nvjpeg::State> state_;
  int largest_batch_ = 0;
  // They stay until the stream is done with them.
  std::vector<const std::byte*> files_;
  std::vector<std::size_t> sizes_;
  std::vector<nvjpeg::Output> outputs_;
};

}  // namespace feedline::gpu
