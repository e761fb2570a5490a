#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <vector>

namespace feedline::storage {

/// How many handles all pools together keep open: a quarter of the files that the process may have.
std::size_t open_file_limit();

/// A few open handles to one thing. Threads keep to their own, because the kernel slows down those
/// that share a descriptor. Thread-safe.
class HandlePool {
 public:
  HandlePool();

  /// Calls `use` with a handle, which `open` makes if need be.
  template <class Handle, class Open, class Use>
  auto with(const Open& open, const Use& use) const {
    const std::unique_ptr<Entry, Unlock> entry(try_lock_entry());
    if (!entry) return use(*open());
    if (!entry->handle) {
      entry->handle = open();
      note_opened(std::shared_ptr<Entry>(entries_, entry.get()));
    }
    return use(*static_cast<const Handle*>(entry->handle.get()));
  }

 private:
  /// One thread at a time uses it. Nobody ever waits for it, so one that was in use during a fork
  /// is merely lost to the child.
  struct alignas(64) Entry {
    std::atomic_flag busy;
    std::shared_ptr<const void> handle;
  };
  struct Unlock {
    void operator()(Entry* entry) const { entry->busy.clear(std::memory_order_release); }
  };

  /// Counts an entry's new handle, and closes the oldest of the process if there are too many.
  static void note_opened(std::weak_ptr<Entry> entry);
  /// Null if all are busy.
  Entry* try_lock_entry() const;

  std::shared_ptr<std::vector<Entry>> entries_;
};

}  // namespace feedline::storage
