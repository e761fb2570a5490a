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

namespace feedline {
namespace storage {
class Gatherer;
}

/// Which read of a run this is, and what the caller provides for it. A reader that reads another
/// passes it on. Everything random is a pure function of the first four members.
struct Context {
  std::uint64_t seed = 0;
  std::int64_t epoch = 0;
  std::int64_t position = 0;
  /// How often a mix has gone through the reader. It replaces the epoch in choosing samples.
  std::optional<std::int64_t> pass{};

  // A loader sets these three. The pointers may be null, and are valid during the read and on its
  // thread only.

  /// Small records that were read ahead in one system call.
  const storage::Gatherer* gatherer = nullptr;
  /// The time spent decoding and in ops is added to it.
  std::chrono::steady_clock::duration* transform_time = nullptr;
  /// The caller can read the sample again if the GPU refuses its JPEG, so the GPU may decode it.
  bool allows_gpu_jpeg = false;

  std::int64_t pass_or_epoch() const { return pass.value_or(epoch); }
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

/// Random access to samples. A format implements the first three functions, and knows nothing of
/// shuffling, ranks, batches or threads. All of them may be called from many threads at once.
class FEEDLINE_API Reader {
 public:
  struct Location {
    const Reader* reader;
    std::int64_t index;
    std::size_t field = 0;
    /// A cache on the way answers in that reader's place.
    bool is_cached = false;
  };

  Reader() = default;
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  virtual ~Reader();

  virtual std::int64_t size() const = 0;
  /// The result lives as long as the reader.
  virtual const Schema& schema() const = 0;
  /// Fills the wanted slots of `row` with sample `index`, which is in range. Bad data is a
  /// DataError that names the file and the place.
  virtual void read(std::int64_t index, const Context& context, Row row) const = 0;

  virtual Metadata metadata() const;
  /// Where a sample lies, for people: a file, a key or an offset.
  virtual std::string source(std::int64_t index) const;
  /// A sample's file name or key, relative to the dataset; empty if it has none.
  virtual std::string name(std::int64_t index) const;
  /// Whether each sample is a file that was found in a folder, so that its place means nothing.
  virtual bool is_scanned_folder() const;
  /// Samples that share data, as the clips of one video do, have the same number, and `split` keeps
  /// them together. By default it is the index.
  virtual std::int64_t group(std::int64_t index) const;
  virtual AnnotatedImage annotated_image(std::int64_t index) const;

  /// Tells datasets apart when a loader's state is restored. It must survive moving the files.
  virtual std::uint64_t fingerprint() const;
  /// Changes whenever a sample may have; it keys `cache("disk")`. None if that cannot be known.
  virtual std::optional<std::uint64_t> content_hash() const;
  /// Whether what is read depends on the context.
  virtual bool is_random() const;
  /// For readers built on others: the format's own reader behind a field of a sample.
  virtual Location locate(std::int64_t index, std::size_t field, std::int64_t epoch) const;
  /// For a format's own reader: notes what a field of a sample needs from storage, so that it can
  /// be asked for early.
  virtual void plan_reads(std::int64_t index, std::size_t field, ReadPlan& plan) const;
};

}  // namespace feedline
