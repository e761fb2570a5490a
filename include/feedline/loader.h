#pragma once

#include <feedline/batch.h>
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
#include <vector>

namespace feedline {

enum class Shuffle : std::uint8_t { none, full, blocks };
enum class LastBatch : std::uint8_t { partial, pad, drop };
enum class OnError : std::uint8_t { raise, skip };

struct SkippedSample {
  std::int64_t index;
  /// When it was first met.
  std::int64_t epoch;
  std::string message;
};

struct LoaderOptions {
  /// Without this or a batch sampler, samples come one at a time, with no batch axis.
  std::optional<std::int64_t> batch_size{};
  Shuffle shuffle = Shuffle::none;
  /// The same on all ranks.
  std::uint64_t seed = 0;
  std::optional<Sampler> sampler{};
  std::optional<BatchSampler> batch_sampler{};
  LastBatch last_batch = LastBatch::partial;
  /// Runs on through epochs without end.
  bool repeat = false;
  int rank = 0;
  int world_size = 1;
  /// Takes the rank and the world size from the launcher's variables.
  bool distributed = false;
  OnError on_error = OnError::raise;
  /// Per rank and epoch.
  std::int64_t max_errors = 100;
  /// Variable fields to stack, and their fill values. Each adds a field NAME_shape.
  Named<double> pad{};
  /// Adds the fields "index" and "valid".
  bool with_index = false;
  std::optional<int> num_threads{};
  /// Batches made ahead, as far as they fit in 1 GiB.
  std::optional<int> prefetch{};
  /// Hears of the first skipped sample. By default it is printed to standard error.
  std::function<void(const std::string&)> warn{};
  /// Where batches lie. Text stays on the host.
  Device device{};
};

/// Totals since the loader was made. The workers' times are summed over threads.
struct LoaderStats {
  std::int64_t batches = 0;
  std::int64_t samples = 0;
  int threads = 0;
  double read_seconds = 0;
  /// In ops and mapped functions.
  double decode_seconds = 0;
  /// Workers waiting for the consumer.
  double idle_seconds = 0;
  /// The consumer waiting for the workers.
  double wait_seconds = 0;
};

/// Makes batches on its own threads, which start with the first batch asked for. What it hands out
/// depends on the seed, the epoch and the position alone, never on the threads.
///
/// One thread at a time may use a loader; `stop` and `stats` may be called from any.
class FEEDLINE_API Loader {
 public:
  class Iterator;

  explicit Loader(Dataset dataset, LoaderOptions options = {});
  Loader(Loader&&) noexcept;
  Loader& operator=(Loader&&) noexcept;
  /// Waits for the samples that are being read.
  ~Loader();

  /// The steps of a whole epoch, the same on every rank.
  std::int64_t size() const;

  /// Starts the next epoch, even if the last was left early. One peek, which is one batch of a
  /// longer epoch, is free between two epochs, and each further one uses an epoch up. With several
  /// ranks no peek does, and after three in a row this throws until `set_epoch` is called.
  void start();
  /// The epoch's next batch, or none at its end; the call after that starts another epoch. If it
  /// throws, the loader stays where it is, and the next call tries that batch again.
  std::optional<Batch> next();
  /// Also gives none when `timeout` has passed, which `timed_out` then tells.
  std::optional<Batch> next(std::chrono::nanoseconds timeout);
  bool timed_out() const;
  /// After `next` has timed out: waits for its batch, at most for `timeout`. Meanwhile one other
  /// thread at a time may call the const methods.
  void wait(std::chrono::nanoseconds timeout);

  /// Calls `start`.
  Iterator begin();
  static std::default_sentinel_t end() { return {}; }

  /// Picks the epoch that the next `start` begins. That of a loaded state still resumes.
  void set_epoch(std::int64_t epoch);
  /// Also skips the epoch's first `step` batches, without reading them.
  void set_epoch(std::int64_t epoch, std::int64_t step);
  std::int64_t epoch() const;
  /// The batches of this epoch that are behind it.
  std::int64_t step() const;
  /// As given, or as the launcher's variables say.
  int rank() const;
  int world_size() const;

  /// Small, versioned and the same on every rank; `to_json` stores it.
  Value state() const;
  /// The next `start` finishes the state's epoch, under its seed.
  void load_state(const Value& state);

  /// Each bad sample whose batch has been handed out, once.
  const std::vector<SkippedSample>& errors() const;
  LoaderStats stats() const;

  /// Ends the loader for good: `next` gives none from now on, also where it is waiting.
  void stop();
  /// Stops, and leaves behind threads that are still inside a sample after `patience`. They keep
  /// the dataset alive, and end when that sample does.
  void close(std::chrono::nanoseconds patience);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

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
