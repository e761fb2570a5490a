#pragma once

#include <feedline/tensor.h>

#include <memory>
#include <mutex>
#include <vector>

#include "gpu/block_pool.h"
#include "gpu/driver.h"

namespace feedline::gpu {

inline bool is_gpu(Device device) { return device.kind == Device::Kind::cuda; }

/// A GPU's memory, streams and decoders. They go back to the driver when the last loader, dataset,
/// op and tensor that uses the GPU has died. In a forked child, each use is an Error, and nothing
/// goes back. Thread-safe.
class Gpu : public std::enable_shared_from_this<Gpu> {
 public:
  enum class Use : std::uint8_t {
    pinned,
    /// On the GPU, for Feedline's own streams, which are done with it when it comes back.
    scratch,
    /// On the GPU, for users, whose streams may still be reading it then.
    output,
  };

  /// An Error if there is no such GPU, or it cannot be started.
  static std::shared_ptr<Gpu> of(Device device);

  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  ~Gpu() = default;

  Device device() const { return device_; }
  Backend& backend() const;
  /// If not, each buffer should be a block of its own, so that a checker sees an overrun.
  bool pools_memory() const { return blocks_.reuses(); }

  /// Uninitialised. If there is not enough, the Error gives the sizes.
  Tensor allocate(Use use, DType dtype, const Shape& shape);
  static bool is_pinned(const Tensor& tensor);
  static void note_user(const Tensor& tensor, std::uintptr_t stream);
  /// Waits for what has been given to the streams that were noted.
  static void wait_for_users(const Tensor& tensor);

  /// It must be idle when the last handle dies.
  std::shared_ptr<Stream> borrow_stream();

 private:
  struct Lease;

  Gpu(Device device, bool pools_memory);

  Device device_;
  std::unique_ptr<Backend> backend_;
  BlockPool blocks_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Stream>> streams_;
};

}  // namespace feedline::gpu
