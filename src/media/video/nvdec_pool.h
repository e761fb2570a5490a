#pragma once

#include <memory>
#include <mutex>
#include <string_view>
#include <thread>
#include <vector>

#include "gpu/gpu.h"
#include "media/video/cursor.h"

namespace feedline::media {

/// A GPU's idle video decoders, which take longer to make than a clip takes to decode. It has no
/// more than were in use at once, and lives as long as the datasets that use it. Thread-safe.
class NvdecPool {
 public:
  static std::shared_ptr<NvdecPool> of(Device device);

  const std::shared_ptr<gpu::Gpu>& gpu() const { return gpu_; }

  /// A decoder for these parameters: the one that this thread left, another, or else a new one.
  std::unique_ptr<Cursor> take(const std::string& parameters);
  void give_back(std::unique_ptr<Cursor> cursor);

 private:
  struct Idle {
    std::unique_ptr<Cursor> cursor;
    std::thread::id last_user;
  };

  explicit NvdecPool(std::shared_ptr<gpu::Gpu> gpu) : gpu_(std::move(gpu)) {}

  /// One with these parameters, or else the oldest, or else null.
  std::unique_ptr<Cursor> take_idle(const std::string& parameters);

  std::shared_ptr<gpu::Gpu> gpu_;
  std::mutex mutex_;
  std::vector<Idle> idle_;  // Oldest first.
};

}  // namespace feedline::media
