#pragma once

#include <feedline/batch.h>
#include <feedline/cuda.h>
#include <feedline/dataset.h>
#include <feedline/export.h>
#include <feedline/sampler.h>
#include <feedline/value.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace feedline {

/// An epoch's order: the dataset's, a new permutation of all of it, or runs of neighbouring samples
/// that are mixed with each other, which suits slow storage. With `chunks` the runs are the files'
/// own, so that each row group or compressed shard is decoded about once.
enum class Shuffle : std::uint8_t { none, full, blocks, chunks };
/// What becomes of an epoch's last batch if it is not full: it is short, it gets filler rows, or it
/// is left out. So that all ranks take the same steps, one that has no sample left gets a filler
/// row with `partial` too.
enum class LastBatch : std::uint8_t { partial, pad, drop };
/// What a sample's DataError does: `next` throws it, or another sample takes the row, which is
/// marked as not valid.
enum class OnError : std::uint8_t { raise, skip };

/// How a field is stacked though its shape varies. A missing value is an empty row.
struct Pad {
  /// Where the filling goes.
  enum class Side : std::uint8_t { right, left };

  // NOLINTNEXTLINE(google-explicit-constructor): a value alone is the usual case.
  Pad(double fill = 0, Side where = Side::right, std::int64_t multiple_of = 1,
      std::string mask_field = {})
      : value(fill), side(where), multiple(multiple_of), mask(std::move(mask_field)) {}

  double value;
  Side side;
  /// The axes that vary in the schema, or the first if none does, are rounded up to a multiple of
  /// this.
  std::int64_t multiple;
  /// If not empty, a new field of bools over those axes, which are false for the filling.
  std::string mask;
};

/// A sample that could not be read.
struct SkippedSample {
  /// Its position in the dataset.
  std::int64_t index;
  /// The epoch in which it was first met.
  std::int64_t epoch;
  std::string message;
};

struct LoaderOptions {
  /// The rows of a batch on this rank. Without this or a batch sampler, samples come one at a time,
  /// with no batch axis.
  std::optional<std::int64_t> batch_size{};
  Shuffle shuffle = Shuffle::none;
  /// Keys the order and all random ops. It must be the same on all ranks.
  std::uint64_t seed = 0;
  /// Chooses the order in place of `shuffle`.
  std::optional<Sampler> sampler{};
  /// Chooses the batches in place of `batch_size`, `shuffle` and `sampler`.
  std::optional<BatchSampler> batch_sampler{};
  LastBatch last_batch = LastBatch::partial;
  /// Goes on from each epoch to the next, so that `next` never reports an end.
  bool repeat = false;
  /// This loader gets every `world_size`-th position of the epoch, from `rank` on.
  int rank = 0;
  int world_size = 1;
  /// Takes those two from the variables that torchrun, MPI or srun set, if there are any.
  bool distributed = false;
  OnError on_error = OnError::raise;
  /// The most samples that one rank skips in an epoch. One more is a DataError.
  std::int64_t max_errors = 100;
  /// Fields to stack though their shapes vary. Each adds a field NAME_shape, with the samples' own
  /// shapes.
  Named<Pad> pad{};
  /// Adds `Batch::index` and `Batch::valid` as the fields "index" and "valid".
  bool with_index = false;
  /// The worker threads. By default, as many as the CPUs that the process may use.
  std::optional<int> num_threads{};
  /// How many batches are made ahead, as far as they fit in 1 GiB. By default the loader chooses.
  std::optional<int> prefetch{};
  /// Is called once, from `next`, when the first sample is skipped. By default the message is
  /// printed to standard error.
  std::function<void(const std::string&)> warn{};
  /// Where the batches' fields lie. Strings stay on the host.
  Device device{};
  /// Ops of `feedline::batch`, which change each batch in turn, on the host.
  Ops batch_ops{};
  /// Leaves each field that is not padded as a list of its samples, which may have any extents.
  bool as_lists = false;
  /// Is called on each worker thread, before that reads a sample. It must not throw.
  std::function<void()> on_thread_start{};
};

/// Totals since the loader was made. The workers' times are summed over threads.
struct LoaderStats {
  std::int64_t batches = 0;
  std::int64_t samples = 0;
  int threads = 0;
  /// Workers reading and collating.
  double read_seconds = 0;
  /// Workers in ops and mapped functions.
  double decode_seconds = 0;
  /// Workers waiting for the consumer.
  double idle_seconds = 0;
  /// The consumer waiting for the workers.
  double wait_seconds = 0;
  /// For the batches that were handed out. None for a loader that uses no GPU.
  std::optional<GpuStats> gpu{};
};

/// Makes batches on its own threads, which start when the first batch is asked for. What it returns
/// depends on the seed, the epoch and the position alone, never on the threads.
///
/// One thread at a time may use a loader, except that any may call `stop`, `stats` and `explain`. A
/// loader whose threads have started does not work in a forked child: `start` and `next` throw
/// there.
class FEEDLINE_API Loader {
 public:
  class Iterator;

  /// Keeps the dataset alive, and reads nothing yet. Throws an OptionError if the options do not
  /// fit each other or the dataset.
  explicit Loader(Dataset dataset, LoaderOptions options = {});
  /// A loader that has been moved from may only be destroyed or assigned to.
  Loader(Loader&&) noexcept;
  Loader& operator=(Loader&&) noexcept;
  /// Stops, and waits for the samples that are being read. Batches stay valid.
  ~Loader();

  /// Returns the number of batches in the whole of the current epoch, which is the same on every
  /// rank.
  std::int64_t size() const;

  /// Starts the next epoch, even if the last was left early.
  ///
  /// A pass that took only the first batch of a longer epoch counts as a peek, and the same epoch
  /// starts again. With one rank, a second peek in a row does use the epoch up. With several ranks
  /// no peek does, and after three in a row this throws an OptionError until `set_epoch` is called.
  void start();
  /// Waits for the epoch's next batch and returns it. Returns none at the epoch's end, and the call
  /// after that starts another epoch. It calls `start` if no epoch is under way. If a sample cannot
  /// be read it throws that error and stays where it is, so the next call tries the batch again.
  std::optional<Batch> next();
  /// The same, but it also returns none once `timeout` has passed. Work on the batch goes on.
  std::optional<Batch> next(std::chrono::nanoseconds timeout);
  /// Returns whether the last `next` returned none because its time was up.
  bool timed_out() const;
  /// If the last `next` timed out, waits until its batch is ready or `timeout` has passed.
  /// Meanwhile one other thread at a time may call the const methods.
  void wait(std::chrono::nanoseconds timeout);

  /// Calls `start`, and waits for the first batch. The iterator must not outlive the loader.
  Iterator begin();
  static std::default_sentinel_t end() { return {}; }

  /// Sets the epoch that the next `start` begins, and ends the pass under way. If a loaded state is
  /// about to resume that same epoch, it still does. Throws an OptionError if `epoch` is negative.
  void set_epoch(std::int64_t epoch);
  /// The same, but it always skips the epoch's first `step` batches, without reading them. Throws
  /// an OptionError if the epoch has fewer.
  void set_epoch(std::int64_t epoch, std::int64_t step);
  /// Returns the epoch under way, or after its end the next.
  std::int64_t epoch() const;
  /// Returns how many batches of this epoch have been returned or skipped.
  std::int64_t step() const;
  /// These return what was given, or with `distributed` what the launcher's variables say.
  int rank() const;
  int world_size() const;

  /// Returns the position after the last batch that `next` returned. It is small and the same on
  /// every rank, later releases can load it, and `to_json` stores it.
  Value state() const;
  /// Makes the next `start` finish the state's epoch, under the state's seed. The batch size and
  /// the threads may differ. So may the number of ranks, except within an epoch of
  /// `Shuffle::blocks` or of a batch sampler. Throws an OptionError if the state is for another
  /// dataset, or from within an epoch of another kind of order.
  void load_state(const Value& state);

  /// Returns the skipped samples of the batches returned so far, each once. `next` adds to it.
  const std::vector<SkippedSample>& errors() const;
  /// Returns where the time has gone so far.
  LoaderStats stats() const;
  /// Returns a line on the order, the batch size, the threads and the device, then how the fields
  /// are collated, and then `Dataset::explain`. It reads no data. The text is for people, and may
  /// change between releases.
  std::string explain() const;

  /// Ends the loader for good, without waiting. From now on `next` returns none, also in a thread
  /// that is waiting in it.
  void stop();
  /// Stops, and waits for the threads for at most `patience`. Those that are still inside a sample
  /// are detached: they keep the dataset alive, and end when that sample does.
  void close(std::chrono::nanoseconds patience);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

/// An input iterator over the rest of an epoch. Advancing it calls `next`, and may throw as that
/// does.
class Loader::Iterator {
 public:
  using value_type = Batch;
  using difference_type = std::ptrdiff_t;

  explicit Iterator(Loader& loader) : loader_(&loader), batch_(loader.next()) {}

  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): as with any iterator, not at the end.
  const Batch& operator*() const { return *batch_; }
  Iterator& operator++() {
    batch_.reset();
    batch_ = loader_->next();
    return *this;
  }
  void operator++(int) { ++*this; }
  bool operator==(std::default_sentinel_t /*end*/) const { return !batch_; }

 private:
  Loader* loader_;
  std::optional<Batch> batch_;
};

}  // namespace feedline
