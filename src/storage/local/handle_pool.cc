#include "storage/local/handle_pool.h"

#include <feedline/config.h>
#include <sys/resource.h>

#include <algorithm>
#include <deque>

#include "core/fork.h"

namespace feedline::storage {
namespace {

constexpr int kMostHandles = 32;
constexpr rlim_t kMostOpenFiles = 4096;

}  // namespace

std::size_t open_file_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return std::min(limit.rlim_cur / 4, kMostOpenFiles);
}

void HandlePool::note_opened(std::weak_ptr<Entry> entry) {
  static auto* const opened = new std::deque<std::weak_ptr<Entry>>;
  const std::size_t limit = open_file_limit();
  std::vector<std::shared_ptr<const void>> closing;
  const std::scoped_lock lock(fork_safe_mutex<Entry>());
  opened->push_back(std::move(entry));
  for (std::size_t tries = opened->size(); opened->size() > limit && tries > 0; --tries) {
    const std::shared_ptr<Entry> oldest = opened->front().lock();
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

HandlePool::HandlePool() {
  static const int count = std::clamp(usable_cpus(), 2, kMostHandles);
  entries_ = std::make_shared<std::vector<Entry>>(count);
}

HandlePool::Entry* HandlePool::try_lock_entry() const {
  // A thread moves on when it meets another, so they soon sort themselves out.
  thread_local std::size_t preferred = 0;
  for (std::size_t tries = 0; tries < entries_->size(); ++tries) {
    Entry& entry = (*entries_)[preferred];
    if (!entry.busy.test_and_set(std::memory_order_acquire)) return &entry;
    preferred = (preferred + 1) % entries_->size();
  }
  return nullptr;
}

}  // namespace feedline::storage
