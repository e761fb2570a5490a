#pragma once

#include <feedline/export.h>
#include <feedline/image.h>
#include <feedline/op.h>
#include <feedline/reader.h>
#include <feedline/step.h>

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

struct MosaicOptions {
  image::Size size;
  /// The probability of four tiles. Otherwise the sample alone lies in the middle.
  double p = 1;
  /// Each image is scaled to fit in this. By default, `size`.
  std::optional<image::Size> tile_size{};
  /// What the image and its masks hold where there is no tile.
  image::Fill fill = {114};
  double mask_fill = 0;
  std::string image = "image";
};

/// How `pack` fills a row: with whole documents, or with all tokens end to end.
enum class Packing : std::uint8_t { best_fit, concat };

struct PackOptions {
  /// The tokens in a row.
  std::int64_t length = 0;
  Packing method = Packing::best_fit;
  /// What each field holds in padding. By default -100 for "labels", and 0 for others.
  Named<double> pad{};
};

/// How `zip` pairs samples by their files' names.
struct StemOptions {
  /// The first of these that a stem ends with is taken off.
  std::vector<std::string> strip{};
  /// Leaves out the samples that lack a partner. Otherwise one is a DataError.
  bool drops_missing = false;
};

enum class Cache : std::uint8_t { memory, disk, cuda };
/// `automatic` is by stem for scanned folders, and by position for everything else.
enum class Match : std::uint8_t { position, stem, automatic };

/// A handle to a reader, which is cheap to copy, immutable and thread-safe. The methods that return
/// a dataset make a view: it shares this one's data, keeps it alive, and reads a sample only when
/// that is asked for. An unknown field or a bad argument is an OptionError, an index out of range
/// an IndexError, and a bad sample a DataError.
class FEEDLINE_API Dataset {
 public:
  using Function = std::function<Sample(Sample)>;
  using RandomFunction = std::function<Sample(Sample, Random)>;

  /// `reader` must not be null.
  explicit Dataset(std::shared_ptr<const Reader> reader) : reader_(std::move(reader)) {}

  const std::shared_ptr<const Reader>& reader() const { return reader_; }
  std::int64_t size() const { return reader_->size(); }
  const Schema& schema() const { return reader_->schema(); }
  Metadata metadata() const { return reader_->metadata(); }

  /// Reads one sample, whose tensors are the caller's own. A negative index counts from the end.
  /// Random ops draw as for seed 0, epoch 0 and this position.
  Sample operator[](std::int64_t index) const;
  /// The same, with the draws of any seed and epoch.
  Sample sample(std::int64_t index, std::uint64_t seed = 0, std::int64_t epoch = 0) const;
  /// Reads several samples in parallel, and returns them in the order of `indices`. Random ops draw
  /// by the position in `indices`, so repeats differ.
  std::vector<Sample> samples(std::span<const std::int64_t> indices, std::uint64_t seed = 0,
                              std::int64_t epoch = 0) const;
  /// Returns where a sample lies, as printable text without secrets.
  std::string source(std::int64_t index) const;
  /// Reads one field of all samples, in parallel. The other fields are not read.
  Column column(std::string_view field) const;
  /// Returns a line for each thing that is done to read a sample, in that order. Steps that are
  /// fused carry the same number. The text is for people, and may change between releases.
  std::string explain() const;

  /// Returns the samples `start`, `start + step`, ... up to but without `stop`. With a negative
  /// step, a `stop` of -1 includes the first sample.
  Dataset slice(std::int64_t start, std::int64_t stop, std::int64_t step = 1) const;
  /// Returns the samples at `indices`, which may repeat. Negative ones count from the end.
  Dataset take(std::vector<std::int64_t> indices) const;
  /// Returns the k-th of n contiguous parts, whose sizes differ by at most one.
  Dataset shard(std::int64_t k, std::int64_t n) const;
  /// Returns a random part for each fraction, and no sample is in two. Fractions that sum to 1 use
  /// every sample. After a mix, which reuses samples, it is an OptionError.
  std::vector<Dataset> split(const std::vector<double>& fractions,
                             const SplitOptions& options = {}) const;

  /// Returns the samples for which `keep` is true. It runs now, on many threads at once, and only
  /// `fields` are read for it, or all if there are none.
  Dataset filter(const std::function<bool(const Sample&)>& keep,
                 const std::vector<std::string>& fields = {}) const;
  /// Returns all samples `times` over, so that an epoch is longer. Random ops draw anew for each.
  Dataset repeat(std::int64_t times) const;
  /// Returns every tile of `shape` of each sample's arrays, with its place in the field "origin".
  /// `stride` is by default `shape`, and `fields` are by default all arrays that are large enough.
  Dataset patches(const Shape& shape, const Shape& stride = {},
                  const std::vector<std::string>& fields = {}) const;

  /// Returns rows that hold the `fields` of several samples one after another, with "position_ids"
  /// and "segment_ids". The fields are vectors that are equally long within a sample. Their lengths
  /// are learnt now.
  Dataset pack(const std::vector<std::string>& fields, const PackOptions& options) const;

  /// Returns only `fields`, in that order. The others are no longer read or computed.
  Dataset select(const std::vector<std::string>& fields) const;
  /// `new_names` maps old names to new ones.
  Dataset rename(const Named<std::string>& new_names) const;
  /// Reads every sample now, in parallel, and keeps it. A bad sample is not kept, and gives its
  /// error when it is read. After a random op it is an OptionError.
  /// `key` is the caller's word that the functions before a disk cache have not changed.
  Dataset cache(Cache where = Cache::memory, std::string_view key = {}) const;

  /// Returns a view in which each sample's image meets three others at a random point, and has
  /// their annotations too. The partners are drawn anew for each read. Other fields are the
  /// sample's own. Images that are still files are decoded.
  Dataset mosaic(const MosaicOptions& options) const;

  /// Applies `ops` to `field`, one after another, and moves its annotations with it. It may read a
  /// few samples now, to learn what the schema does not say.
  Dataset map(std::string_view field, const Ops& ops, const MapOptions& options = {}) const;
  /// Runs `step` on each sample. Its inputs must be fields of the types and shapes that it states.
  /// If it writes an image, it must name that image's annotations too: as outputs if they change,
  /// and otherwise as inputs.
  Dataset map(const StepPtr& step) const;
  /// Replaces each sample by what `function` makes of it. That runs on many threads at once. The
  /// fields that `schema` leaves out are inferred by running it on the first 100 samples now.
  /// `explain` calls it `description`.
  Dataset map(Function function, const Schema& schema = {},
              std::string description = "a function") const;
  /// The same, for a function that draws from the generator that it is given.
  Dataset map(RandomFunction function, const Schema& schema = {},
              std::string description = "a function") const;

 private:
  std::shared_ptr<const Reader> reader_;
};

/// Returns the samples of `datasets`, one after another. All must have the same fields, of the same
/// types and ranks. Classes are united by name: the first dataset keeps its numbers, and new names
/// follow.
FEEDLINE_API Dataset concat(const std::vector<Dataset>& datasets);

/// Returns samples that have the fields of all `datasets`, in the order of the first. Lengths must
/// be equal, and field names distinct. Any of `stems` makes `automatic` pair by stem.
FEEDLINE_API Dataset zip(const std::vector<Dataset>& datasets, Match match = Match::automatic,
                         const StemOptions& stems = {});

/// Returns samples from each dataset in the given ratio; the fields are as for `concat`. Each epoch
/// goes on where the last one stopped, so all of a dataset is seen before any of it repeats.
/// `length` defaults to the sum of the lengths.
FEEDLINE_API Dataset mix(const std::vector<Dataset>& datasets, const std::vector<double>& ratios,
                         std::optional<std::int64_t> length = std::nullopt);

}  // namespace feedline
