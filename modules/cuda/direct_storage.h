#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <string>

#include "runtime.h"

namespace feedline::gpu {

/// GPUDirect Storage on one GPU, through cuFile. Thread-safe.
class DirectStorage {
 public:
  explicit DirectStorage(CUcontext context) : context_(context) {}

  /// Starts cuFile on the first call. Returns why it cannot be used, or nothing if it can.
  const std::string& absence();
  /// False unless all of `out` has been read.
  bool read(const std::string& path, std::int64_t offset, std::span<std::byte> out) const;

 private:
  std::string start() const;

  CUcontext context_;
  std::once_flag has_started_;
  std::string absence_;
};

}  // namespace feedline::gpu
