#include "loader/prefetcher.h"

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

}  // namespace

Prefetcher::Prefetcher(const Dataset& dataset, const LoaderOptions& options, Workers& workers)
    : options_(options),
      workers_(workers),
      recipe_(std::make_shared<BatchRecipe>(dataset, options)) {}

const std::shared_ptr<const EpochPlan>& Prefetcher::plan(const Place& start) {
  if (current_ && current_->start() == start) return current_;
  const auto ahead =
      std::ranges::find(submitted_, start, [](const Step& step) { return step.plan->start(); });
  current_ = ahead != submitted_.end()
                 ? ahead->plan
                 : std::make_shared<EpochPlan>(options_, recipe_->dataset.size(), start);
  return current_;
}

std::shared_ptr<Job> Prefetcher::take(const Place& start, std::int64_t step,
                                      std::optional<Workers::Clock::time_point> deadline) {
  if (submitted_.empty() || submitted_.front().plan->start() != start ||
      submitted_.front().number != step) {
    const Step wanted{plan(start), step};
    workers_.cancel_all();
    submitted_.clear();
    submit(wanted);
  }
  // One more than the depth, which then remains once this job has left.
  top_up(submitted_.back());
  std::shared_ptr<Job> job = workers_.take(deadline);
  if (!job) return nullptr;
  submitted_.pop_front();

  if (job->bytes() > 0 || !batch_bytes_) {
    // It fades slowly, so that a short last batch does not pass for the usual size.
    batch_bytes_ = std::max(job->bytes(), batch_bytes_.value_or(0) / 8 * 7);
    recipe_->pool->set_idle_limit(std::max(kIdleBatches * *batch_bytes_, 2 * kSmallBatchBytes));
  }
  return job;
}

std::size_t Prefetcher::depth() const {
  if (!batch_bytes_) return 1;
  const std::size_t bytes = std::max<std::size_t>(*batch_bytes_, 1);
  const std::int64_t for_threads =
      kRowsPerThread * options_.num_threads.value_or(1) / submitted_.front().plan->rows(0);
  const std::size_t automatic = std::max<std::size_t>(
      std::max(kFewestBatches, for_threads), std::min(kMostSmallBatches, kSmallBatchBytes / bytes));
  return std::clamp<std::size_t>(kBudgetBytes / bytes, 1,
                                 options_.prefetch ? *options_.prefetch : automatic);
}

void Prefetcher::submit(Step step) {
  workers_.submit(std::make_shared<Job>(recipe_, step.plan, step.number));
  submitted_.push_back(std::move(step));
}

void Prefetcher::top_up(Step last) {
  for (const std::size_t wanted = depth() + 1; submitted_.size() < wanted;) {
    if (++last.number == last.plan->steps()) last = {try_plan(last.plan->start().next_epoch()), 0};
    if (!last.plan) return;
    submit(last);
  }
}

std::shared_ptr<const EpochPlan> Prefetcher::try_plan(const Place& start) {
  if (unplannable_ == start) return nullptr;
  try {
    auto made = std::make_shared<const EpochPlan>(options_, recipe_->dataset.size(), start);
    if (made->steps() > 0) return made;
  } catch (const Error&) {
    // A sampler need not know the epoch after the last one that is run.
    unplannable_ = start;
  }
  return nullptr;
}

}  // namespace feedline
