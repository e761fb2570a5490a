#pragma once

#include <feedline/export.h>
#include <feedline/random.h>
#include <feedline/schema.h>
#include <feedline/slot.h>
#include <feedline/value.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace feedline {
namespace storage {
class Gatherer;
}

struct GpuStats;

/// Which read of a run this is, and what the caller provides for it. A reader that reads another
/// passes it on. Everything random is a pure function of the first four members.
struct Context {
  std::uint64_t seed = 0;
  std::int64_t epoch = 0;
  /// The sample's place in the epoch, over all ranks.
  std::int64_t position = 0;
  /// How often a mix has gone through the reader. It replaces the epoch in choosing samples.
  std::optional<std::int64_t> pass{};

  // A loader sets these three. The pointers may be null, and are valid during the read and on its
  // thread only.

  /// Small records that were read ahead in one system call.
  const storage::Gatherer* gatherer = nullptr;
  /// The time spent decoding and in ops is added to it.
  std::chrono::steady_clock::duration* transform_time = nullptr;
  /// What a GPU's decoders do is added to it.
  GpuStats* gpu_stats = nullptr;

  std::int64_t pass_or_epoch() const { return pass.value_or(epoch); }
  /// Returns the generator of this read. Each user forks it, so that their draws are apart.
  Random random() const { return Random(seed).fork(epoch).fork(position); }
};

/// What a format knows of the image on which a sample's annotations were drawn.
struct AnnotatedImage {
  /// 0 if the files do not say.
  std::int64_t height = 0;
  std::int64_t width = 0;
  /// By the format's convention, it is the photo after its EXIF orientation was applied.
  bool is_upright = false;
};

class ReadPlan;

/// Random access to samples. A format implements `size`, `schema` and `read`, and needs to know
/// nothing of shuffling, ranks, batches or threads. A reader is immutable, and all its methods are
/// called from many threads at once. Every `index` is at least 0 and less than `size()`.
class FEEDLINE_API Reader {
 public:
  /// A field of a view that crops a pending value, so that only a part of it is ever read.
  struct Crop {
    /// Lives as long as the reader that was asked. Null if only the read itself can tell the part.
    const Reader* view = nullptr;
    std::int64_t index = 0;
    std::size_t field = 0;
  };

  /// Where a field of a sample comes from.
  struct Location {
    /// A format's own reader, which lives as long as the one that was asked.
    const Reader* reader;
    std::int64_t index;
    std::size_t field = 0;
    /// A cache on the way answers in that reader's place.
    bool is_cached = false;
    /// A step on the way computes the value, so that no later crop saves a read.
    bool is_computed = false;
    /// The last crop before that. A loader asks early for its part, and not for the whole.
    std::optional<Crop> crop{};
  };

  /// One read of another reader, which has the same fields and lives as long as this one.
  struct Part {
    const Reader* reader;
    std::int64_t index;
    Context context;
  };

  Reader() = default;
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  virtual ~Reader();

  /// Returns the number of samples, which never changes.
  virtual std::int64_t size() const = 0;
  /// Returns the fields of every sample. The result lives as long as the reader.
  virtual const Schema& schema() const = 0;
  /// Writes each field of sample `index` to its slot in `row`, unless that slot is null. The same
  /// arguments must give the same values. Bad data is a DataError that names the file and the
  /// place, and a loader may skip it. A failure of storage is an IoError, and is never skipped.
  virtual void read(std::int64_t index, const Context& context, Row row) const = 0;

  /// Returns facts about the whole dataset, such as the names of its classes. By default, none.
  virtual Metadata metadata() const;
  /// Returns a few words on what the reader is, for `Dataset::explain`. By default, none.
  virtual std::string describe() const;
  /// Returns where a sample lies, for people: a file, a key or an offset. By default, "sample N".
  virtual std::string source(std::int64_t index) const;
  /// Returns a sample's file name or key, relative to the dataset. By default it is empty.
  virtual std::string name(std::int64_t index) const;
  /// Returns whether each sample is a file that was found in a folder, so that `zip` must pair
  /// samples by name and not by position. By default, false.
  virtual bool is_scanned_folder() const;
  /// Returns the same number for samples that share data, as the clips of one video do. `split`
  /// keeps them together. By default it is the index.
  virtual std::int64_t group(std::int64_t index) const;
  /// Returns the first sample of each run that is stored together, as a row group or a compressed
  /// shard is, in rising order from 0. `Shuffle::chunks` follows them. By default, none.
  virtual std::vector<std::int64_t> chunk_starts() const;
  /// Returns what the files say of the image on which a sample's annotations were drawn. By
  /// default, nothing.
  virtual AnnotatedImage annotated_image(std::int64_t index) const;

  /// Returns a hash that tells datasets apart when a loader's state is restored. It must stay the
  /// same when the files are moved, and in later releases. By default it covers the size.
  virtual std::uint64_t fingerprint() const;
  /// Returns a hash that changes whenever a sample may have changed. It keys `cache("disk")`, which
  /// refuses a reader that returns none. That is the default.
  virtual std::optional<std::uint64_t> content_hash() const;
  /// Returns whether what is read depends on the context. By default, false.
  virtual bool is_random() const;

  /// Returns the format's own reader behind a field of a sample. A reader on top of others
  /// overrides this; by default it is this reader.
  virtual Location locate(std::int64_t index, std::size_t field, std::int64_t epoch) const;
  /// Adds to `plan` the bytes that a field of a sample needs, so that a loader can ask for them
  /// early. It is only a hint, and by default adds nothing.
  virtual void plan_reads(std::int64_t index, std::size_t field, ReadPlan& plan) const;
  /// Returns the reads of which a sample is put together, as a mosaic is of its tiles, so that a
  /// loader can ask for their bytes early. By default, none.
  virtual std::vector<Part> parts(std::int64_t index, const Context& context) const;
  /// Returns the class of pending value that `read` writes to a field's slot if the slot accepts
  /// it. By default, null.
  virtual PendingType pending_type(std::size_t field) const;
};

}  // namespace feedline
