#pragma once

#include <feedline/tensor.h>

#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "gpu/driver.h"

namespace feedline::gpu {

inline bool is_gpu(Device device) { return device.kind == Device::Kind::cuda; }

/// A GPU's pools of memory and streams. They go back to the driver when the last loader, op and
/// tensor that uses the GPU has died. Thread-safe.
class Gpu : public std::enable_shared_from_this<Gpu> {
 public:
  enum class Use : std::uint8_t {
    pinned,
    /// On the GPU, for Feedline's own streams, which are done with it when it comes back.
    scratch,
    /// On the GPU, for users, whose streams may still be reading it then.
    output,
  };

  /// An Error if there is no such GPU.
  static std::shared_ptr<Gpu> of(Device device);

  explicit Gpu(Device device) : device_(device), backend_(driver().backend(device.id)) {}
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  ~Gpu();

  Device device() const { return device_; }
  Backend& backend() const { return backend_; }

  /// Uninitialised. If there is not enough, the Error gives the sizes.
  Tensor allocate(Use use, DType dtype, const Shape& shape);
  static bool is_pinned(const Tensor& tensor);
  static void note_user(const Tensor& tensor, std::uintptr_t stream);

  /// It must be idle when the last handle dies.
  std::shared_ptr<Stream> borrow_stream();

 private:
  struct Block {
    Place place;
    std::byte* memory;
    std::size_t capacity;
    /// Until all are passed, the memory may be in use.
    std::vector<std::unique_ptr<Fence>> fences{};
    std::size_t idle_since = 0;
  };
  struct Lease;

  Block reuse(Place place, std::size_t bytes);
  Block allocate_block(Place place, std::size_t bytes);
  void release(Block block, const std::vector<std::uintptr_t>& users) noexcept;
  void free(const std::list<Block>& blocks) noexcept;

  Device device_;
  Backend& backend_;
  std::mutex mutex_;
  std::list<Block> idle_;  // Oldest first.
  std::size_t idle_bytes_ = 0;
  std::size_t releases_ = 0;
  std::vector<std::unique_ptr<Stream>> streams_;
};

}  // namespace feedline::gpu
