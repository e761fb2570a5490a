#include "core/parallel.h"

#include <feedline/config.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace feedline {
namespace {

using namespace std::chrono_literals;

class Team {
 public:
  using Work = std::function<void(std::int64_t, RunEnd)>;

  Team(std::int64_t count, int threads, const Work& work)
      : count_(count), longest_run_(std::max<std::int64_t>(1, count / threads / 16)), work_(work) {}

  void run() {
    // Runs grow while they are quick, so that slow items are still shared evenly.
    std::int64_t length = 1;
    while (!interrupted_ && !failed_) {
      const std::int64_t begin = next_.fetch_add(length);
      if (begin >= count_) break;
      const auto started = std::chrono::steady_clock::now();
      attempt(begin, std::min(count_, begin + length));
      const bool quick = std::chrono::steady_clock::now() - started < 2ms;
      length = std::clamp<std::int64_t>(quick ? length * 2 : length / 2, 1, longest_run_);
    }
    const std::scoped_lock lock(mutex_);
    ++finished_;
    changed_.notify_one();
  }

  bool wait_for(int threads) {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, 50ms, [&] { return finished_ == threads; });
  }

  void interrupt() { interrupted_ = true; }

  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  void attempt(std::int64_t begin, std::int64_t end) {
    try {
      work_(begin, {begin, end, interrupted_});
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (!failed_.exchange(true) || begin < error_at_) {
        error_ = std::current_exception();
        error_at_ = begin;
      }
    }
  }

  const std::int64_t count_;
  const std::int64_t longest_run_;
  const Work& work_;
  std::atomic<std::int64_t> next_ = 0;
  std::atomic<bool> failed_ = false;
  std::atomic<bool> interrupted_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  int finished_ = 0;
  std::exception_ptr error_;
  std::int64_t error_at_ = 0;
};

}  // namespace

void parallel_runs(std::int64_t count, int threads, Progress& progress, const Team::Work& work) {
  if (count == 0) return;
  threads = static_cast<int>(std::min<std::int64_t>(threads, count));
  Team team(count, threads, work);
  std::vector<std::jthread> members;
  members.reserve(threads);
  try {
    for (int i = 0; i < threads; ++i) members.emplace_back([&] { team.run(); });
    while (!team.wait_for(threads)) progress.poll();
  } catch (...) {
    team.interrupt();
    throw;
  }
  team.rethrow();
}

int storage_threads() { return std::max(8, usable_cpus()); }

}  // namespace feedline
