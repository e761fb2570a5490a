#include "gpu/gpu.h"

#include <feedline/cuda.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <map>

#include "core/error.h"
#include "core/fork.h"

namespace feedline::gpu {
namespace {

constexpr std::size_t kSmallestBlock = 512;
constexpr std::size_t kLargestStep = std::size_t{32} << 20;
constexpr std::size_t kIdleBytes = std::size_t{4} << 30;
// Freeing stalls the whole GPU, so only a block that has long been passed over goes.
constexpr std::size_t kPatience = 20'000;
// With this many blocks waiting for a slow consumer, a worker waits too, so that memory is bounded.
constexpr int kMostBusyBlocks = 8;

std::size_t capacity_for(std::size_t bytes) {
  const std::size_t step = std::clamp(std::bit_floor(bytes) / 4, kSmallestBlock, kLargestStep);
  return (bytes + step - 1) / step * step;
}

double mebibytes(std::size_t bytes) { return static_cast<double>(bytes) / (1 << 20); }

}  // namespace

/// The deleter of a tensor's owner, which also marks the tensor as a pool's.
struct Gpu::Lease {
  void operator()(void* memory) const {
    // A child of a fork cannot use CUDA, and may have inherited the pool's lock.
    if (process == getpid())
      home->release({place, static_cast<std::byte*>(memory), capacity}, users);
  }

  std::shared_ptr<Gpu> home;
  Place place;
  std::size_t capacity;
  /// Streams. Guarded by the pool's mutex.
  std::vector<std::uintptr_t> users;
  pid_t process = getpid();
};

std::shared_ptr<Gpu> Gpu::of(Device device) {
  static const pid_t first_process = getpid();
  const int count = driver().device_count();
  if (getpid() != first_process)
    fail<Error>("CUDA was used before this process forked: start it with 'spawn' instead");
  require(device.id >= 0 && device.id < count,
          "there is no device {}: this process sees cuda:0 to cuda:{}. Check CUDA_VISIBLE_DEVICES",
          to_string(device), count - 1);
  static auto* const all = new std::map<int, std::weak_ptr<Gpu>>;
  const std::scoped_lock lock(fork_safe_mutex<Gpu>());
  std::shared_ptr<Gpu> gpu = (*all)[device.id].lock();
  if (!gpu) (*all)[device.id] = gpu = std::make_shared<Gpu>(device);
  return gpu;
}

Gpu::~Gpu() { free(idle_); }

Tensor Gpu::allocate(Use use, DType dtype, const Shape& shape) {
  const std::size_t bytes =
      Shape{shape.elements(), static_cast<std::int64_t>(item_size(dtype))}.elements();
  const Place place = use == Use::pinned ? Place::pinned : Place::device;
  const std::size_t needed = std::max(bytes, kSmallestBlock);
  Block block = reuse(place, needed);
  if (block.memory == nullptr) block = allocate_block(place, capacity_for(needed));
  // Outputs always count the default stream among their users.
  std::shared_ptr<void> owner(block.memory,
                              Lease{shared_from_this(), place, block.capacity,
                                    std::vector<std::uintptr_t>(use == Use::output ? 1 : 0)});
  for (const auto& fence : block.fences) fence->wait();
  return {dtype,
          shape,
          {block.memory, bytes},
          std::move(owner),
          place == Place::device ? device_ : Device()};
}

Gpu::Block Gpu::reuse(Place place, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  const auto fits = [&](const Block& block) {
    return block.place == place && block.capacity >= bytes && block.capacity / 2 <= bytes;
  };
  auto found = std::ranges::find_if(idle_, [&](const Block& block) {
    return fits(block) && std::ranges::all_of(block.fences, &Fence::is_passed);
  });
  if (found == idle_.end()) {
    if (std::ranges::count_if(idle_, fits) < kMostBusyBlocks) return {place, nullptr, 0};
    found = std::ranges::find_if(idle_, fits);
  }
  Block block = std::move(*found);
  idle_.erase(found);
  idle_bytes_ -= block.capacity;
  return block;
}

Gpu::Block Gpu::allocate_block(Place place, std::size_t bytes) {
  if (std::byte* memory = backend_.allocate(place, bytes)) return {place, memory, bytes};
  std::list<Block> spare;
  {
    const std::scoped_lock lock(mutex_);
    spare.swap(idle_);
    idle_bytes_ = 0;
  }
  free(spare);
  if (std::byte* memory = backend_.allocate(place, bytes)) return {place, memory, bytes};
  constexpr std::string_view kCure =
      "Lower batch_size or prefetch, keep fewer batches, or cache less";
  if (place == Place::pinned)
    fail<Error>("cannot pin {:.1f} MiB of host memory. {}", mebibytes(bytes), kCure);
  const auto [available, total] = backend_.memory();
  fail<Error>(
      "{} has too little memory: {:.1f} MiB are needed, and {:.1f} of {:.0f} MiB are free. {}",
      to_string(device_), mebibytes(bytes), mebibytes(available), mebibytes(total), kCure);
}

void Gpu::release(Block block, const std::vector<std::uintptr_t>& users) noexcept {
  try {
    for (const std::uintptr_t stream : users) block.fences.push_back(backend_.fence(stream));
  } catch (const Error&) {
    return backend_.free(block.place, block.memory);
  }
  std::list<Block> surplus;
  {
    const std::scoped_lock lock(mutex_);
    block.idle_since = ++releases_;
    idle_bytes_ += block.capacity;
    idle_.push_back(std::move(block));
    while (!idle_.empty() &&
           (idle_bytes_ > kIdleBytes || releases_ - idle_.front().idle_since > kPatience)) {
      idle_bytes_ -= idle_.front().capacity;
      surplus.splice(surplus.end(), idle_, idle_.begin());
    }
  }
  free(surplus);
}

void Gpu::free(const std::list<Block>& blocks) noexcept {
  for (const Block& block : blocks) backend_.free(block.place, block.memory);
}

bool Gpu::is_pinned(const Tensor& tensor) {
  const auto* lease = std::get_deleter<Lease>(tensor.owner());
  return lease != nullptr && lease->place == Place::pinned;
}

void Gpu::note_user(const Tensor& tensor, std::uintptr_t stream) {
  // Below this lie the handles of the default streams, which the legacy one waits for.
  constexpr std::uintptr_t kFirstOwnStream = 3;
  auto* lease = std::get_deleter<Lease>(tensor.owner());
  if (lease == nullptr || stream < kFirstOwnStream) return;
  const std::scoped_lock lock(lease->home->mutex_);
  if (std::ranges::count(lease->users, stream) == 0) lease->users.push_back(stream);
}

std::shared_ptr<Stream> Gpu::borrow_stream() {
  const std::scoped_lock lock(mutex_);
  if (streams_.empty()) streams_.push_back(backend_.new_stream());
  Stream* stream = streams_.back().release();
  streams_.pop_back();
  return {stream, [home = shared_from_this()](Stream* returned) {
            const std::scoped_lock relock(home->mutex_);
            home->streams_.emplace_back(returned);
          }};
}

}  // namespace feedline::gpu
