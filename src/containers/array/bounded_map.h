#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "core/fork.h"

namespace feedline::arrays {

/// Remembers what was costly to make, such as open files, and forgets the oldest past a number of
/// entries. Thread-safe, also across a fork.
template <class T>
class BoundedMap {
 public:
  explicit BoundedMap(std::size_t capacity) : capacity_(capacity) {}

  /// Null if it is not there.
  std::shared_ptr<const T> find(std::uint64_t key) const {
    const std::scoped_lock lock(fork_safe_mutex<BoundedMap>());
    const auto found = entries_.find(key);
    return found != entries_.end() ? found->second : nullptr;
  }

  /// `make` returns a T. Threads that miss the key at once each call it, and get the first result.
  template <class Make>
  std::shared_ptr<const T> get(std::uint64_t key, const Make& make) const {
    if (std::shared_ptr<const T> found = find(key)) return found;
    // These two may die here, which must be outside the lock.
    auto made = std::make_shared<const T>(make());
    typename Entries::node_type forgotten;
    const std::scoped_lock lock(fork_safe_mutex<BoundedMap>());
    const auto [entry, is_new] = entries_.try_emplace(key, made);
    if (!is_new) return entry->second;
    order_.push_back(key);
    if (order_.size() > capacity_) {
      forgotten = entries_.extract(order_.front());
      order_.pop_front();
    }
    return made;
  }

 private:
  using Entries = std::unordered_map<std::uint64_t, std::shared_ptr<const T>>;

  std::size_t capacity_;
  mutable Entries entries_;
  mutable std::deque<std::uint64_t> order_;
};

/// For the samples of a dataset whose files are kept open.
inline constexpr std::size_t kMostOpenSamples = 4096;

}  // namespace feedline::arrays
