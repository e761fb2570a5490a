#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <vector>

namespace feedline::storage {

/// A place for one open handle, which one thread at a time uses. Nobody ever waits for it, so a
/// lane that was in use during a fork is merely lost to the child.
struct alignas(64) Lane {
  std::atomic_flag busy;
  std::shared_ptr<const void> handle;
};

/// How many handles the lanes keep open: a quarter of the files that the process may have.
std::size_t open_file_limit();

/// Counts a lane's new handle, and closes the oldest of the process if there are too many.
void note_opened(std::weak_ptr<Lane> lane);

/// A few handles to one thing. Threads keep to their own, because the kernel slows down those that
/// share a descriptor.
class Lanes {
 public:
  Lanes();

  /// Calls `use` with a handle, which `open` makes if need be.
  template <class Handle, class Open, class Use>
  auto with(const Open& open, const Use& use) const {
    const Claim claim(find_free());
    if (claim.lane == nullptr) return use(*open());
    if (!claim.lane->handle) {
      claim.lane->handle = open();
      note_opened(std::shared_ptr<Lane>(lanes_, claim.lane));
    }
    return use(*static_cast<const Handle*>(claim.lane->handle.get()));
  }

 private:
  struct Claim {
    explicit Claim(Lane* claimed) : lane(claimed) {}
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim() {
      if (lane != nullptr) lane->busy.clear(std::memory_order_release);
    }

    Lane* lane;
  };

  /// Claims it; null if all are busy.
  Lane* find_free() const;

  std::shared_ptr<std::vector<Lane>> lanes_;
};

}  // namespace feedline::storage
