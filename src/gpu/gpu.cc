#include "gpu/gpu.h"

#include <feedline/config.h>
#include <feedline/cuda.h>

#include <map>
#include <set>

#include "core/error.h"
#include "core/fork.h"
#include "gpu/process.h"

namespace feedline::gpu {
namespace {

constexpr std::uintptr_t kDefaultStream = 0;
// Below this lie the handles of the default streams, which the legacy one waits for.
constexpr std::uintptr_t kFirstOwnStream = 3;

}  // namespace

/// The deleter of a tensor's owner, which also marks the tensor as a pool's.
struct Gpu::Lease {
  void operator()(void* memory) {
    if (is_forked()) return;
    Block block{place, static_cast<std::byte*>(memory), capacity};
    if (is_output) users.insert(kDefaultStream);
    for (const std::uintptr_t stream : users) block.fences.push_back(home->backend_->fence(stream));
    home->blocks_.give_back(std::move(block));
  }

  std::shared_ptr<Gpu> home;
  Place place;
  std::size_t capacity;
  bool is_output;
  /// Streams. Guarded by the GPU's mutex.
  std::set<std::uintptr_t> users{};
};

std::shared_ptr<Gpu> Gpu::of(Device device) {
  const int count = driver().device_count();
  require(device.id >= 0 && device.id < count,
          "there is no device {}: this process sees cuda:0 to cuda:{}. Check CUDA_VISIBLE_DEVICES",
          to_string(device), count - 1);
  const bool pools_memory = configure()["gpu_memory_pool"].boolean();
  static auto* const all = new std::map<int, std::weak_ptr<Gpu>>;
  const auto registered = [&](const std::shared_ptr<Gpu>& offered) {
    const std::scoped_lock lock(fork_safe_mutex<Gpu>());
    std::shared_ptr<Gpu> gpu = (*all)[device.id].lock();
    if (!gpu) (*all)[device.id] = gpu = offered;
    return gpu;
  };
  if (std::shared_ptr<Gpu> gpu = registered(nullptr)) return gpu;
  // Made outside the lock, since its pool takes another fork-safe one.
  return registered({new Gpu(device, pools_memory), DeleteUnlessForked()});
}

Gpu::Gpu(Device device, bool pools_memory)
    : device_(device),
      backend_(driver().open(device.id)),
      blocks_(device, *backend_, pools_memory) {}

Backend& Gpu::backend() const {
  require_unforked();
  return *backend_;
}

Tensor Gpu::allocate(Use use, DType dtype, const Shape& shape) {
  require_unforked();
  const std::size_t bytes =
      Shape{shape.elements(), static_cast<std::int64_t>(item_size(dtype))}.elements();
  const Block block = blocks_.take(use == Use::pinned ? Place::pinned : Place::device, bytes);
  return {
      dtype,
      shape,
      {block.memory, bytes},
      {block.memory, Lease{shared_from_this(), block.place, block.capacity, use == Use::output}},
      block.place == Place::device ? device_ : Device()};
}

bool Gpu::is_pinned(const Tensor& tensor) {
  const auto* lease = std::get_deleter<Lease>(tensor.owner());
  return lease != nullptr && lease->place == Place::pinned;
}

void Gpu::note_user(const Tensor& tensor, std::uintptr_t stream) {
  auto* lease = std::get_deleter<Lease>(tensor.owner());
  if (lease == nullptr) return;
  require_unforked();
  const std::scoped_lock lock(lease->home->mutex_);
  lease->users.insert(stream < kFirstOwnStream ? kDefaultStream : stream);
}

void Gpu::wait_for_users(const Tensor& tensor) {
  const auto* lease = std::get_deleter<Lease>(tensor.owner());
  if (lease == nullptr) return;
  Backend& backend = lease->home->backend();
  std::unique_lock lock(lease->home->mutex_);
  const std::set<std::uintptr_t> users = lease->users;
  lock.unlock();
  for (const std::uintptr_t stream : users) backend.fence(stream)->wait();
}

std::shared_ptr<Stream> Gpu::borrow_stream() {
  require_unforked();
  const std::scoped_lock lock(mutex_);
  if (streams_.empty()) streams_.push_back(backend_->new_stream());
  Stream* stream = streams_.back().release();
  streams_.pop_back();
  return {stream, [home = shared_from_this()](Stream* returned) {
            if (is_forked()) return;
            const std::scoped_lock relock(home->mutex_);
            home->streams_.emplace_back(returned);
          }};
}

}  // namespace feedline::gpu
