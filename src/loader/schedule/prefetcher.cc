#include "loader/schedule/prefetcher.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>

#include "loader/order/epoch_sequence.h"
#include "loader/schedule/stages.h"
#include "platform/threads.h"

namespace feedline {
namespace {

using namespace std::chrono_literals;

constexpr auto kProbeInterval = 25ms;
constexpr auto kLongestJoin = 200ms;
constexpr std::int64_t kUnlimited = INT64_MAX / 2;

}  // namespace

/// What the thread shares with the consumer.
class Prefetcher::State {
 public:
  State(std::shared_ptr<const Reader> dataset, EpochSequence epochs)
      : reader(std::move(dataset)), sequence(std::move(epochs)) {}

  void run() {
    try {
      prefetch();
    } catch (const std::exception&) {
      clear_up_to = kUnlimited;  // The workers meet the same trouble, and can report it.
    }
    const std::scoped_lock lock(mutex);
    has_ended = true;
    progressed.notify_all();
  }

  std::shared_ptr<const Reader> reader;
  std::mutex mutex;
  std::condition_variable moved;
  std::condition_variable progressed;
  EpochSequence sequence;
  std::int64_t taken = 0;
  std::int64_t begun = 0;
  /// The thread sleeps until the consumer has reached both.
  std::int64_t wake_at_step = 0;
  Clock::time_point wake_at_time;
  bool is_stopped = false;
  bool has_ended = false;
  std::atomic<bool> is_at_end = false;
  std::atomic<std::int64_t> clear_up_to = 0;

 private:
  void prefetch() {
    Stages stages(*reader);
    EpochSequence::Point point;
    for (std::unique_lock lock(mutex); !is_stopped;) {
      const std::int64_t behind = taken;
      lock.unlock();
      stages.drop_before(behind);
      lock.lock();
      if (is_stopped || behind != taken) continue;
      if (stages.is_idle() || point.step < taken) point = {taken + begun, 0};
      // A batch that is larger than the budget must be made all the same.
      if (point.step >= sequence.end() || (stages.is_full() && point.step > taken)) {
        is_at_end = !stages.is_idle() && !stages.is_full();
        sleep(lock, std::clamp(stages.first_end(), taken + 1, std::max(point.step, taken + 1)), {});
        continue;
      }
      const EpochSequence ahead = sequence;
      lock.unlock();
      point = stages.add(ahead, point);
      lock.lock();
      clear_up_to = stages.must_lead() ? point.step : kUnlimited;
      progressed.notify_all();
      if (stages.is_idle() && !is_stopped) sleep(lock, 0, Clock::now() + kProbeInterval);
    }
  }

  void sleep(std::unique_lock<std::mutex>& lock, std::int64_t step, Clock::time_point time) {
    wake_at_step = step;
    wake_at_time = time;
    moved.wait(lock);
  }
};

Prefetcher::Prefetcher(std::shared_ptr<const Reader> reader, std::shared_ptr<const EpochPlan> plan,
                       std::int64_t step)
    : state_(std::make_shared<State>(std::move(reader), EpochSequence(std::move(plan), step))),
      process_(getpid()),
      thread_(std::make_unique<std::thread>([state = state_] {
        platform::set_thread_name("feedline-fetch");
        state->run();
      })) {}

Prefetcher::~Prefetcher() {
  if (is_in_parent()) {
    // Neither the thread nor its lock can be touched in a child, so they are abandoned.
    [[maybe_unused]] const std::thread* abandoned = thread_.release();
    return;
  }
  std::unique_lock lock(state_->mutex);
  state_->is_stopped = true;
  state_->moved.notify_one();
  if (state_->progressed.wait_for(lock, kLongestJoin, [&] { return state_->has_ended; })) {
    thread_->join();
  } else {
    thread_->detach();
  }
}

bool Prefetcher::is_in_parent() const { return process_ != getpid(); }

void Prefetcher::append(std::shared_ptr<const EpochPlan> plan) {
  const std::scoped_lock lock(state_->mutex);
  state_->sequence.append(std::move(plan));
  if (state_->is_at_end.exchange(false)) state_->moved.notify_one();
}

bool Prefetcher::wants_next_epoch() const { return state_->is_at_end; }

std::int64_t Prefetcher::clear_steps() const { return state_->clear_up_to - state_->taken; }

bool Prefetcher::wait_for_clear_step(Clock::time_point deadline) const {
  std::unique_lock lock(state_->mutex);
  state_->begun = 0;
  state_->moved.notify_one();
  return state_->progressed.wait_until(lock, deadline, [&] { return clear_steps() > 0; });
}

void Prefetcher::note_taken(std::int64_t begun) {
  const std::scoped_lock lock(state_->mutex);
  state_->sequence.forget_before(++state_->taken);
  state_->begun = begun;
  if (state_->taken >= state_->wake_at_step && Clock::now() >= state_->wake_at_time)
    state_->moved.notify_one();
}

}  // namespace feedline
