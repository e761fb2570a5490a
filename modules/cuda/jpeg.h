#pragma once

#include <cuda_runtime_api.h>

#include <memory>

#include "gpu/driver.h"

namespace feedline::gpu {

/// nvJPEG on the current GPU: on its hardware engine if it has one. Thread-safe.
class JpegEngine : public Object {
 public:
  /// Decodes one batch at a time.
  class Decoder : public Object {
   public:
    virtual bool decode(std::span<const JpegTask> images, cudaStream_t stream) = 0;
  };

  /// Null without the library.
  static std::unique_ptr<JpegEngine> open();

  virtual bool can_decode(std::span<const std::byte> jpeg) = 0;
  /// Null if it cannot be made.
  virtual std::unique_ptr<Decoder> new_decoder() = 0;
};

}  // namespace feedline::gpu
