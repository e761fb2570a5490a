#include "storage/local/handle_pool.h"

#include <feedline/config.h>
#include <sys/resource.h>

#include <algorithm>
#include <deque>

#include "core/fork.h"

namespace feedline::storage {
namespace {

constexpr int kMostLanes = 32;
constexpr rlim_t kMostOpenFiles = 4096;

}  // namespace

std::size_t open_file_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return std::min(limit.rlim_cur / 4, kMostOpenFiles);
}

void note_opened(std::weak_ptr<Lane> lane) {
  static auto* const opened = new std::deque<std::weak_ptr<Lane>>;
  const std::size_t limit = open_file_limit();
  std::vector<std::shared_ptr<const void>> closing;
  const std::scoped_lock lock(fork_safe_mutex<Lane>());
  opened->push_back(std::move(lane));
  for (std::size_t tries = opened->size(); opened->size() > limit && tries > 0; --tries) {
    const std::shared_ptr<Lane> oldest = opened->front().lock();
    opened->pop_front();
    if (!oldest) continue;
    if (oldest->busy.test_and_set(std::memory_order_acquire)) {
      opened->push_back(oldest);
    } else {
      closing.push_back(std::move(oldest->handle));
      oldest->busy.clear(std::memory_order_release);
    }
  }
}

Lanes::Lanes() {
  static const int count = std::clamp(usable_cpus(), 2, kMostLanes);
  lanes_ = std::make_shared<std::vector<Lane>>(count);
}

Lane* Lanes::find_free() const {
  // A thread moves on when it meets another, so they soon sort themselves out.
  thread_local std::size_t preferred = 0;
  for (std::size_t tries = 0; tries < lanes_->size(); ++tries) {
    Lane& lane = (*lanes_)[preferred];
    if (!lane.busy.test_and_set(std::memory_order_acquire)) return &lane;
    preferred = (preferred + 1) % lanes_->size();
  }
  return nullptr;
}

}  // namespace feedline::storage
