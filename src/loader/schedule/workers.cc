#include "loader/schedule/workers.h"

#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <deque>

#include "core/stopwatch.h"
#include "platform/threads.h"

namespace feedline {
namespace {

using namespace std::chrono_literals;
using Clock = Workers::Clock;
using Seconds = std::chrono::duration<double>;

// Long enough to make the lock's cost vanish, and short enough to share a batch evenly.
constexpr Clock::duration kRunTime = 200us;
constexpr std::int64_t kLongestRun = 4096;

template <class Done>
bool wait_on(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
             std::optional<Clock::time_point> deadline, const Done& done) {
  // The kernel sleeps for its timers' slack even if the deadline has passed.
  if (deadline)
    return done() || (Clock::now() < *deadline && changed.wait_until(lock, *deadline, done));
  changed.wait(lock, done);
  return true;
}

}  // namespace

/// What the threads share with the consumer. Jobs never die under its lock, since that may run a
/// user's code.
class Workers::Queue {
 public:
  void work() {
    storage::Gatherer gatherer;
    std::int64_t run_length = 1;
    while (const std::optional<Run> run = claim(run_length)) {
      Job& job = *run->entry->job;
      Clock::duration transform_time{};
      const Clock::time_point started = Clock::now();
      job.fill(run->begin, run->end, gatherer, transform_time);
      const std::int64_t rows = run->end - run->begin;
      const bool is_last = run->entry->unfilled.fetch_sub(rows) == rows;
      if (is_last) job.finish();
      const Clock::duration elapsed = std::max<Clock::duration>(Clock::now() - started, 1ns);
      run_length = std::clamp<std::int64_t>(rows * kRunTime / elapsed, 1,
                                            std::min(2 * run_length, kLongestRun));

      busy_ += elapsed.count();
      in_transforms_ += transform_time.count();
      if (is_last) announce(*run->entry);
    }
  }

  void thread_ended() {
    const std::scoped_lock lock(mutex_);
    ++ended_;
    finished_.notify_all();
  }

  bool wait_for_threads(std::size_t count, std::optional<Clock::time_point> deadline) {
    std::unique_lock lock(mutex_);
    return wait_on(finished_, lock, deadline, [&] { return ended_ == count; });
  }

  void push(std::shared_ptr<Job> job) {
    const auto entry = std::make_shared<Entry>(std::move(job));
    {
      const std::scoped_lock lock(mutex_);
      if (stopped_) return;
      entries_.push_back(entry);
    }
    has_work_.notify_all();
  }

  std::shared_ptr<Job> pop(std::optional<Clock::time_point> deadline) {
    std::unique_lock lock(mutex_);
    if (!wait_for_oldest(lock, deadline)) return nullptr;
    std::shared_ptr<Job> job = entries_.front()->job;
    entries_.pop_front();
    --claimed_;
    return job;
  }

  void wait(std::optional<Clock::time_point> deadline) {
    std::unique_lock lock(mutex_);
    wait_for_oldest(lock, deadline);
  }

  void clear(bool for_good) {
    std::deque<std::shared_ptr<Entry>> dropped;
    const std::scoped_lock lock(mutex_);
    for (const auto& entry : entries_) entry->job->cancel();
    dropped.swap(entries_);
    claimed_ = 0;
    stopped_ |= for_good;
    has_work_.notify_all();
    finished_.notify_all();
  }

  LoaderStats stats() {
    const std::scoped_lock lock(mutex_);
    const Clock::duration in_transforms(in_transforms_);
    return {.read_seconds = Seconds(Clock::duration(busy_) - in_transforms).count(),
            .decode_seconds = Seconds(in_transforms).count(),
            .idle_seconds = Seconds(idle_ + (sleepers_ * Clock::now().time_since_epoch())).count(),
            .wait_seconds = Seconds(waited_).count()};
  }

 private:
  struct Entry {
    explicit Entry(std::shared_ptr<Job> queued) : job(std::move(queued)), unfilled(job->rows()) {}

    std::shared_ptr<Job> job;
    std::atomic<std::int64_t> unfilled;
    std::int64_t next_row = 0;
    bool finished = false;
  };

  struct Run {
    std::shared_ptr<Entry> entry;
    std::int64_t begin;
    std::int64_t end;
  };

  /// False at the deadline, or once stopped.
  bool wait_for_oldest(std::unique_lock<std::mutex>& lock,
                       std::optional<Clock::time_point> deadline) {
    const Clock::time_point started = Clock::now();
    const bool ready =
        wait_on(finished_, lock, deadline, [&] { return stopped_ || entries_.front()->finished; });
    waited_ += Clock::now() - started;
    return ready && !stopped_;
  }

  std::optional<Run> claim(std::int64_t length) {
    std::unique_lock lock(mutex_);
    while (!stopped_ && claimed_ == entries_.size()) {
      idle_ -= Clock::now().time_since_epoch();
      ++sleepers_;
      has_work_.wait(lock);
      --sleepers_;
      idle_ += Clock::now().time_since_epoch();
    }
    if (stopped_) return std::nullopt;
    const std::shared_ptr<Entry>& entry = entries_[claimed_];
    const std::int64_t begin = entry->next_row;
    entry->next_row = std::min(begin + length, entry->job->rows());
    if (entry->next_row == entry->job->rows()) ++claimed_;
    return Run{entry, begin, entry->next_row};
  }

  void announce(Entry& entry) {
    {
      const std::scoped_lock lock(mutex_);
      entry.finished = true;
    }
    finished_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable finished_;
  std::deque<std::shared_ptr<Entry>> entries_;
  std::size_t claimed_ = 0;  // The entries at the front that have no rows left to hand out.
  std::size_t ended_ = 0;
  bool stopped_ = false;

  std::atomic<Clock::rep> busy_ = 0;
  std::atomic<Clock::rep> in_transforms_ = 0;
  Clock::duration waited_{};
  // Each sleeper has subtracted the time at which it fell asleep.
  Clock::duration idle_{};
  int sleepers_ = 0;
};

Workers::Workers(int threads, std::function<void()> on_start)
    : thread_count_(threads), on_start_(std::move(on_start)), queue_(std::make_shared<Queue>()) {}

Workers::~Workers() { join(std::nullopt); }

void Workers::submit(std::shared_ptr<Job> job) {
  if (process_ == 0) process_ = getpid();
  while (std::ssize(threads_) < thread_count_) {
    threads_.emplace_back([queue = queue_, on_start = on_start_] {
      platform::set_thread_name("feedline");
      if (on_start) on_start();
      queue->work();
      queue->thread_ended();
    });
  }
  queue_->push(std::move(job));
}

std::shared_ptr<Job> Workers::take(std::optional<Clock::time_point> deadline) {
  return queue_->pop(deadline);
}

void Workers::wait(std::optional<Clock::time_point> deadline) { queue_->wait(deadline); }

void Workers::cancel_all() { queue_->clear(false); }

void Workers::stop() {
  stopped_ = true;
  if (!are_in_parent()) queue_->clear(true);
}

void Workers::join(std::optional<Clock::time_point> deadline) {
  stop();
  if (threads_.empty()) return;
  if (are_in_parent()) {
    // Neither the threads nor their locks can be touched here, so they are abandoned.
    [[maybe_unused]] const auto* abandoned = new std::vector(std::exchange(threads_, {}));
    return;
  }
  // A mapped function may drop the last reference to its own loader.
  const bool on_a_worker =
      std::ranges::count(threads_, std::this_thread::get_id(), &std::thread::get_id) > 0;
  const bool all_ended = !on_a_worker && queue_->wait_for_threads(threads_.size(), deadline);
  for (std::thread& thread : std::exchange(threads_, {})) {
    if (all_ended) {
      thread.join();
    } else {
      thread.detach();
    }
  }
}

bool Workers::are_in_parent() const { return process_ != 0 && process_ != getpid(); }

LoaderStats Workers::stats() const {
  LoaderStats stats = are_in_parent() ? LoaderStats() : queue_->stats();
  stats.threads = thread_count_;
  return stats;
}

}  // namespace feedline
