#include "loader/schedule/stages.h"

#include <feedline/error.h>

#include <algorithm>

#include "core/parallel.h"
#include "loader/schedule/reads.h"

namespace feedline {
namespace {

constexpr std::int64_t kStageBudgetBytes = std::int64_t{256} << 20;
constexpr std::int64_t kUsualStageBytes = kStageBudgetBytes / 8;
constexpr std::int64_t kLargestStageBytes = kStageBudgetBytes / 2;
constexpr std::int64_t kBudgetRows = 65536;
constexpr std::int64_t kLargestStageRows = kBudgetRows / 4;
constexpr std::int64_t kRowsToProbe = 4;
constexpr std::int64_t kGrowth = 4;
// A dataset that is partly in memory passes some of the probes.
constexpr int kWarmStagesBeforeIdle = 4;
constexpr int kMostPostponed = 64;
constexpr int kPostponedAtOnce = 16;

void do_postponed(const ReadPlan& plan) try {
  std::vector<std::function<void()>> work;
  for (const auto& [subject, step] : plan.postponed()) work.push_back(step);
  Progress progress("Opening shards");
  parallel_runs(std::ssize(work), kPostponedAtOnce, progress, [&](auto begin, auto end) {
    for (auto nth = begin; nth < end; ++nth) work[nth]();
  });
} catch (const Error&) {
  return;  // A worker meets it again, in its sample's turn.
}

}  // namespace

bool Stages::is_full() const {
  // Room for another like the last, since a window that is cut in two takes many more requests.
  const std::int64_t next = std::max(kUsualStageBytes, last_rows_ * bytes_per_row_);
  return bytes_ + next > kStageBudgetBytes || rows_ >= kBudgetRows;
}

std::int64_t Stages::plan_next(const EpochSequence& sequence, EpochSequence::Point& point,
                               ReadPlan& plan) const {
  const EpochSequence::Point from = point;
  std::int64_t rows = kRowsToProbe;
  std::int64_t most = rows;
  if (!is_idle()) {
    const std::int64_t row_bytes = std::max<std::int64_t>(bytes_per_row_, 1);
    rows = std::clamp<std::int64_t>(kUsualStageBytes / row_bytes, 1,
                                    std::min(kGrowth * last_rows_, kLargestStageRows));
    most = std::min(kLargestStageBytes, kStageBudgetBytes - bytes_) / row_bytes;
  }
  for (bool has_done_postponed = false;;) {
    point = from;
    plan.clear();
    const std::vector<Draw> draws = sequence.walk(point, rows, most);
    plan_reads(reader_, draws, plan);
    const bool is_too_much = std::ssize(plan.postponed()) > kMostPostponed ||
                             storage::most_bytes_for(plan) > kLargestStageBytes;
    if (is_too_much && draws.size() > 1) {
      rows = most = std::ssize(draws) / 2;
    } else if (!plan.postponed().empty() && !std::exchange(has_done_postponed, true)) {
      do_postponed(plan);
    } else {
      return std::ssize(draws);
    }
  }
}

EpochSequence::Point Stages::add(const EpochSequence& sequence, EpochSequence::Point from) {
  ReadPlan plan;
  const std::int64_t rows = plan_next(sequence, from, plan);
  is_remote_ |= storage::has_remote_reads(plan);
  warm_stages_left_ =
      storage::has_cold_reads(plan) ? kWarmStagesBeforeIdle : std::max(warm_stages_left_ - 1, 0);
  if (is_idle()) return from;

  storage::EarlyReads reads(plan, warm_stages_left_ > 0);
  last_rows_ = rows;
  bytes_per_row_ = reads.bytes() / rows;
  rows_ += rows;
  bytes_ += reads.bytes();
  stages_.push_back({std::move(reads), rows, from.step + (from.row > 0 ? 1 : 0)});
  return from;
}

void Stages::drop_before(std::int64_t step) {
  for (; !stages_.empty() && stages_.front().end <= step; stages_.pop_front()) {
    rows_ -= stages_.front().rows;
    bytes_ -= stages_.front().reads.bytes();
  }
}

}  // namespace feedline
