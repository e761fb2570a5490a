#include <feedline/loader.h>

#include <mutex>
#include <set>

#include "core/error.h"
#include "loader/explain.h"
#include "loader/options.h"
#include "loader/schedule/scheduler.h"
#include "loader/state.h"

namespace feedline {
namespace {

using Deadline = std::optional<Workers::Clock::time_point>;

constexpr std::int64_t kMostPeeksOfRanks = 2;
constexpr std::int64_t kRefusalsToWarnOf = 32;

void check_epoch(std::int64_t epoch) {
  require(epoch >= 0 && epoch < INT64_MAX / 2, "the epoch is out of range: {}", epoch);
}

Deadline deadline_in(std::chrono::nanoseconds time) {
  if (time > std::chrono::years(100)) return std::nullopt;
  return Workers::Clock::now() + time;
}

}  // namespace

/// Knows where the run stands. Making the batches is the scheduler's job.
class Loader::Impl {
 public:
  Impl(Dataset source, LoaderOptions given)
      : dataset(std::move(source)),
        options(complete_options(std::move(given), dataset.size())),
        workers(options.num_threads.value_or(1), options.on_thread_start),
        scheduler(dataset, options, workers),
        start{options.seed} {
    if (scheduler.spec().delivery.gpu()) gpu_stats_.emplace();
  }

  const EpochPlan& plan() { return *scheduler.plan(start); }

  void move_to(const Place& place) {
    start = place;
    taken = 0;
    peeks = 0;
    bad_in_epoch = 0;
    running = false;
  }

  /// Whether what has been taken is more than a peek.
  bool has_used_epoch() {
    if (taken != 1) return taken > 1;
    // One rank's peek at the last batch of a resumed epoch must not put it ahead of the others.
    return (options.world_size > 1 ? plan().steps_of_whole_epoch() : plan().steps()) == 1;
  }

  void begin() {
    require_own_process();
    if (has_used_epoch()) {
      move_to(start.next_epoch());
    } else if (taken > 0) {
      end_peek();
    }
    require(options.world_size == 1 || peeks <= kMostPeeksOfRanks,
            "the last {} passes each took only the first batch of epoch {}, and with several ranks "
            "that does not move the loader on: keep one iterator (repeat=True makes it endless), "
            "or call set_epoch before each pass",
            peeks, start.epoch);
    running = true;
  }

  std::optional<Batch> next(Deadline deadline) {
    require_own_process();
    timed_out = false;
    if (workers.is_stopped()) return std::nullopt;
    if (!running) begin();
    if (taken == plan().steps()) {
      move_to(start.next_epoch());
      if (!options.repeat) return std::nullopt;
      running = true;
      require(plan().steps() > 0, "cannot repeat: epoch {} has no batch", start.epoch);
    }

    const std::shared_ptr<Job> job = scheduler.take(start, taken, deadline);
    if (!job) {
      timed_out = !workers.is_stopped();
      return std::nullopt;
    }
    Batch batch = job->take();
    note_skipped(job->skipped());
    note_gpu_work(job->gpu_stats());
    ++taken;
    ++batches;
    samples += batch.size();
    return batch;
  }

  LoaderState describe(const Place& place) {
    if (!fingerprint) fingerprint = dataset.reader()->fingerprint();
    return {place,
            order_name(options),
            "",
            options.world_size,
            dataset.size(),
            fmt::format("{:016x}", *fingerprint)};
  }

  std::string drawn_hash(const Place& place) {
    return fmt::format("{:016x}", scheduler.plan(place)->drawn_hash());
  }

  std::optional<GpuStats> gpu_stats() {
    if (workers.are_in_parent()) return std::nullopt;
    const std::scoped_lock lock(gpu_stats_mutex_);
    return gpu_stats_;
  }

  Dataset dataset;
  LoaderOptions options;
  Workers workers;
  Scheduler scheduler;

  Place start;
  std::int64_t taken = 0;  // Batches handed out since `start`.
  std::int64_t peeks = 0;  // In a row, before this pass.
  bool running = false;
  bool timed_out = false;

  std::vector<SkippedSample> errors;
  std::atomic<std::int64_t> batches = 0;
  std::atomic<std::int64_t> samples = 0;

 private:
  void end_peek() {
    const std::int64_t in_a_row = peeks + 1;
    // The other ranks cannot know of this one's peeks.
    move_to(in_a_row > 1 && options.world_size == 1 ? start.next_epoch() : start);
    peeks = in_a_row;
  }

  void require_own_process() const {
    if (workers.are_in_parent()) {
      fail<Error>("this loader was running when the process forked: make a new one in the child");
    }
  }

  void note_skipped(const std::vector<SkippedSample>& skipped) {
    if (skipped.empty()) return;
    if (bad_in_epoch + std::ssize(skipped) > options.max_errors) {
      fail<DataError>("epoch {} has more bad samples than max_errors ({}); the next is {}",
                      start.epoch, options.max_errors,
                      skipped[options.max_errors - bad_in_epoch].message);
    }
    if (errors.empty())
      options.warn("skipping bad samples, which the loader's errors list; the first is " +
                   skipped[0].message);
    bad_in_epoch += std::ssize(skipped);
    for (const SkippedSample& sample : skipped) {
      if (reported.emplace(sample.index, sample.message).second) errors.push_back(sample);
    }
  }

  void note_gpu_work(const GpuStats& of_batch) {
    if (!gpu_stats_) return;
    const bool has_warned = gpu_stats_->nvjpeg_refusals >= kRefusalsToWarnOf;
    {
      const std::scoped_lock lock(gpu_stats_mutex_);
      *gpu_stats_ += of_batch;
    }
    const auto& all = *gpu_stats_;
    if (!has_warned && all.nvjpeg_refusals >= kRefusalsToWarnOf &&
        all.nvjpeg_refusals > all.nvjpeg_hardware_images + all.nvjpeg_hybrid_images) {
      options.warn(
          "nvJPEG refuses most images, so the CPU decodes them after all: the setting "
          "gpu_jpeg_share=0 is faster");
    }
  }

  std::mutex gpu_stats_mutex_;  // Only the consumer writes, so it reads without it.
  std::optional<GpuStats> gpu_stats_;
  std::int64_t bad_in_epoch = 0;
  std::set<std::pair<std::int64_t, std::string>> reported;
  std::optional<std::uint64_t> fingerprint;
};

Loader::Loader(Dataset dataset, LoaderOptions options)
    : impl_(std::make_unique<Impl>(std::move(dataset), std::move(options))) {}

Loader::Loader(Loader&&) noexcept = default;
Loader& Loader::operator=(Loader&&) noexcept = default;
Loader::~Loader() = default;

std::int64_t Loader::size() const { return impl_->plan().steps_of_whole_epoch(); }

void Loader::start() { impl_->begin(); }

std::optional<Batch> Loader::next() { return impl_->next(std::nullopt); }

std::optional<Batch> Loader::next(std::chrono::nanoseconds timeout) {
  return impl_->next(deadline_in(timeout));
}

bool Loader::timed_out() const { return impl_->timed_out; }

void Loader::wait(std::chrono::nanoseconds timeout) {
  if (impl_->timed_out && !impl_->workers.is_stopped()) impl_->scheduler.wait(deadline_in(timeout));
}

Loader::Iterator Loader::begin() {
  start();
  return Iterator(*this);
}

void Loader::set_epoch(std::int64_t epoch) {
  check_epoch(epoch);
  const bool resumes = epoch == impl_->start.epoch && !impl_->has_used_epoch();
  impl_->move_to(resumes ? impl_->start : Place{impl_->start.seed, epoch, 0});
}

void Loader::set_epoch(std::int64_t epoch, std::int64_t step) {
  check_epoch(epoch);
  const std::shared_ptr whole = impl_->scheduler.plan({impl_->start.seed, epoch, 0});
  require(step >= 0 && step <= whole->steps(), "there is no step {}: epoch {} has {}", step, epoch,
          whole->steps());
  impl_->move_to(whole->skipping(step));
}

std::int64_t Loader::epoch() const { return impl_->start.epoch; }

std::int64_t Loader::step() const {
  return impl_->taken + (impl_->start.done > 0 ? impl_->plan().steps_before_start() : 0);
}

int Loader::rank() const { return impl_->options.rank; }

int Loader::world_size() const { return impl_->options.world_size; }

Value Loader::state() const {
  LoaderState state =
      impl_->describe(impl_->taken > 0 ? impl_->plan().after(impl_->taken) : impl_->start);
  if (state.place.done > 0) state.drawn_hash = impl_->drawn_hash(impl_->start);
  return state.to_value();
}

void Loader::load_state(const Value& state) {
  const LoaderState saved = LoaderState::from_value(state);
  saved.check_fits(impl_->describe(saved.place));
  require(
      saved.place.done == 0 || saved.drawn_hash == impl_->drawn_hash(saved.place),
      "the sampler draws other samples for epoch {} than when the state was saved: it must be the "
      "same pure function",
      saved.place.epoch);
  impl_->move_to(saved.place);
}

const std::vector<SkippedSample>& Loader::errors() const { return impl_->errors; }

LoaderStats Loader::stats() const {
  LoaderStats stats = impl_->workers.stats();
  stats.wait_seconds += impl_->scheduler.waited_seconds();
  stats.batches = impl_->batches;
  stats.samples = impl_->samples;
  stats.gpu = impl_->gpu_stats();
  return stats;
}

std::string Loader::explain() const {
  return explain_loader(impl_->options, impl_->scheduler.spec());
}

void Loader::stop() { impl_->workers.stop(); }

void Loader::close(std::chrono::nanoseconds patience) {
  impl_->workers.join(deadline_in(patience));
  impl_->scheduler.close();
}

}  // namespace feedline
