#pragma once

#include <feedline/export.h>
#include <feedline/op.h>
#include <feedline/reader.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace feedline {

struct MapOptions {
  /// Writes the result to this field, and keeps the source field.
  std::string to{};

  /// Annotations move with the image that the schema says they lie on. These name others, which
  /// then lie on the result. An object whose box is cropped away leaves every per-object field.
  std::string boxes{};
  /// (H, W) or (H, W, C), or one (H, W) for each object. They resize by nearest neighbour.
  std::vector<std::string> masks{};
  /// The last axis is x, y and perhaps a visibility.
  std::vector<std::string> keypoints{};
  /// By default, those that the dataset knows.
  FlipPairs flip_pairs{};
  /// What a mask holds where the image is padded.
  double mask_fill = 0;

  /// These leave the annotations of one kind where they are, from now on.
  bool leave_boxes = false;
  bool leave_masks = false;
  bool leave_keypoints = false;
  /// No keypoints change places in a mirror.
  bool no_flip_pairs = false;
};

struct SplitOptions {
  /// A field, or a number for each sample. With true, samples that share data are one group, and
  /// with false each sample is its own.
  using Group = std::variant<bool, std::string, std::vector<std::int64_t>>;

  std::uint64_t seed = 0;
  /// A field whose values each part should hold in the same proportions.
  std::string stratify{};
  /// The samples of a group stay in one part.
  Group group = true;
};

enum class Cache : std::uint8_t { memory, disk, cuda };
/// `automatic` is by stem for scanned folders, and by position for everything else.
enum class Match : std::uint8_t { position, stem, automatic };

/// A cheap, immutable handle to a reader. Thread-safe. Views share their source and read nothing
/// until they are asked.
class FEEDLINE_API Dataset {
 public:
  using Function = std::function<Sample(Sample)>;
  using RandomFunction = std::function<Sample(Sample, Random)>;

  explicit Dataset(std::shared_ptr<const Reader> reader) : reader_(std::move(reader)) {}

  const std::shared_ptr<const Reader>& reader() const { return reader_; }
  std::int64_t size() const { return reader_->size(); }
  const Schema& schema() const { return reader_->schema(); }
  Metadata metadata() const { return reader_->metadata(); }

  /// A negative index counts from the end. Random ops draw as for seed 0, epoch 0 and this
  /// position.
  Sample operator[](std::int64_t index) const;
  /// The same, with the draws of any seed and epoch.
  Sample sample(std::int64_t index, std::uint64_t seed = 0, std::int64_t epoch = 0) const;
  /// Reads in parallel. Random ops draw by the position in `indices`, so repeats differ.
  std::vector<Sample> samples(std::span<const std::int64_t> indices, std::uint64_t seed = 0,
                              std::int64_t epoch = 0) const;
  std::string source(std::int64_t index) const;
  /// One field of all samples. The other fields are not read.
  Column column(std::string_view field) const;

  /// `start`, `start + step`, ... up to but without `stop`, which is -1 to run backwards to the
  /// front.
  Dataset slice(std::int64_t start, std::int64_t stop, std::int64_t step = 1) const;
  Dataset take(std::vector<std::int64_t> indices) const;
  /// The k-th of n contiguous parts.
  Dataset shard(std::int64_t k, std::int64_t n) const;
  /// Disjoint random parts. Fractions that sum to 1 use every sample. Refused after a mix.
  std::vector<Dataset> split(const std::vector<double>& fractions,
                             const SplitOptions& options = {}) const;

  Dataset select(const std::vector<std::string>& fields) const;
  Dataset rename(const Named<std::string>& new_names) const;
  /// Reads every sample now, in parallel, and keeps it. Refused after a random op.
  Dataset cache(Cache where = Cache::memory) const;

  Dataset map(std::string_view field, const Ops& ops, const MapOptions& options = {}) const;
  /// `function` runs on many threads at once. Fields that `schema` leaves out are inferred by
  /// running it on the first 100 samples.
  Dataset map(Function function, const Schema& schema = {}) const;
  Dataset map(RandomFunction function, const Schema& schema = {}) const;

 private:
  std::shared_ptr<const Reader> reader_;
};

/// One after another. All must have the same fields, of the same types and ranks. Classes are
/// united by name: the first dataset keeps its numbers, and new names follow.
FEEDLINE_API Dataset concat(const std::vector<Dataset>& datasets);

/// Side by side, in the order of the first. Lengths must be equal, and field names distinct.
FEEDLINE_API Dataset zip(const std::vector<Dataset>& datasets, Match match = Match::automatic);

/// Draws from each dataset in the given ratio. Each epoch goes on where the last one stopped, so
/// all of a dataset is seen before any of it repeats. `length` defaults to the sum of the lengths.
FEEDLINE_API Dataset mix(const std::vector<Dataset>& datasets, const std::vector<double>& ratios,
                         std::optional<std::int64_t> length = std::nullopt);

}  // namespace feedline
