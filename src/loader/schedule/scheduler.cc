#include "loader/schedule/scheduler.h"

#include <algorithm>

#include "core/error.h"

namespace feedline {
namespace {

constexpr std::size_t kBudgetBytes = std::size_t{1} << 30;
constexpr std::int64_t kFewestBatches = 3;
constexpr std::int64_t kRowsPerThread = 4;
// Small batches are made faster than a sleeping thread wakes, so more of them are kept ready.
constexpr std::size_t kSmallBatchBytes = std::size_t{4} << 20;
constexpr std::size_t kMostSmallBatches = 16;
constexpr std::size_t kIdleBatches = 3;
constexpr std::chrono::milliseconds kStopInterval(20);

}  // namespace

Scheduler::Scheduler(const Dataset& dataset, const LoaderOptions& options, Workers& workers)
    : options_(options), workers_(workers), spec_(std::make_shared<BatchSpec>(dataset, options)) {}

const std::shared_ptr<const EpochPlan>& Scheduler::plan(const Place& start) {
  const auto fits = [&](const auto& plan) { return plan && plan->start() == start; };
  if (fits(current_)) return current_;
  const auto ahead = std::ranges::find_if(submitted_, fits, &Step::plan);
  if (ahead != submitted_.end()) return current_ = ahead->plan;
  if (fits(next_.plan)) return current_ = next_.plan;
  if (fits(following_)) return current_ = following_;
  return current_ = std::make_shared<EpochPlan>(options_, *spec_->dataset.reader(), start);
}

std::shared_ptr<Job> Scheduler::take(const Place& start, std::int64_t step,
                                     std::optional<Workers::Clock::time_point> deadline) {
  if (submitted_.empty() && prefetcher_ && prefetcher_->is_in_parent()) prefetcher_.reset();
  const Step* coming = !submitted_.empty()         ? &submitted_.front()
                       : prefetcher_ && has_next() ? &next_
                                                   : nullptr;
  if (coming == nullptr || coming->plan->start() != start || coming->number != step)
    restart_at({plan(start), step});
  if (submitted_.empty() && !wait_for_prefetcher(deadline)) return nullptr;
  submit_more();
  std::shared_ptr<Job> job = workers_.take(deadline);
  if (!job) return nullptr;
  submitted_.pop_front();
  prefetcher_->note_taken(std::ssize(submitted_));

  if (job->bytes() > 0 || !batch_bytes_) {
    // It fades slowly, so that a short last batch does not pass for the usual size.
    batch_bytes_ = std::max(job->bytes(), batch_bytes_.value_or(0) / 8 * 7);
    spec_->pool->set_idle_limit(std::max(kIdleBatches * *batch_bytes_, 2 * kSmallBatchBytes));
  }
  return job;
}

void Scheduler::wait(std::optional<Workers::Clock::time_point> deadline) {
  if (submitted_.empty()) {
    wait_for_prefetcher(deadline);
  } else {
    workers_.wait(deadline);
  }
}

std::size_t Scheduler::depth() const {
  if (!batch_bytes_) return 1;
  const std::size_t bytes = std::max<std::size_t>(*batch_bytes_, 1);
  const std::int64_t for_threads =
      kRowsPerThread * options_.num_threads.value_or(1) / next_.plan->rows(0);
  const std::size_t automatic = std::max<std::size_t>(
      std::max(kFewestBatches, for_threads), std::min(kMostSmallBatches, kSmallBatchBytes / bytes));
  return std::clamp<std::size_t>(kBudgetBytes / bytes, 1,
                                 options_.prefetch ? *options_.prefetch : automatic);
}

void Scheduler::restart_at(const Step& first) {
  workers_.cancel_all();
  submitted_.clear();
  next_ = first;
  following_.reset();
  prefetcher_ = std::make_unique<Prefetcher>(spec_->dataset.reader(), first.plan, first.number);
}

bool Scheduler::wait_for_prefetcher(std::optional<Workers::Clock::time_point> deadline) {
  const auto last = deadline.value_or(Workers::Clock::time_point::max());
  for (auto now = Workers::Clock::now(); !workers_.is_stopped();) {
    const bool is_clear = prefetcher_->wait_for_clear_step(std::min(last, now + kStopInterval));
    const auto before = std::exchange(now, Workers::Clock::now());
    waited_seconds_ += std::chrono::duration<double>(now - before).count();
    if (is_clear || now >= last) return is_clear;
  }
  return false;
}

void Scheduler::submit_more() {
  // One more than the depth, which then remains once a job has left.
  const auto wanted = std::min<std::int64_t>(depth() + 1, prefetcher_->clear_steps());
  while (std::ssize(submitted_) < wanted && has_next()) {
    workers_.submit(std::make_shared<Job>(spec_, next_.plan, next_.number));
    submitted_.push_back(next_);
    ++next_.number;
  }
  if (prefetcher_->wants_next_epoch()) plan_next_epoch();
}

bool Scheduler::has_next() {
  if (next_.number < next_.plan->steps()) return true;
  plan_next_epoch();
  if (!following_) return false;
  next_ = {std::exchange(following_, nullptr), 0};
  return true;
}

void Scheduler::plan_next_epoch() {
  if (following_) return;
  following_ = try_plan(next_.plan->start().next_epoch());
  if (following_) prefetcher_->append(following_);
}

std::shared_ptr<const EpochPlan> Scheduler::try_plan(const Place& start) {
  if (unplannable_ == start) return nullptr;
  try {
    auto made = std::make_shared<const EpochPlan>(options_, *spec_->dataset.reader(), start);
    if (made->steps() > 0) return made;
  } catch (const Error&) {
    // A sampler need not know the epoch after the last one that is run.
    unplannable_ = start;
  }
  return nullptr;
}

}  // namespace feedline
