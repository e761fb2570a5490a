#include <algorithm>
#include <atomic>

#include "containers/array/contiguous.h"
#include "containers/array/copy.h"
#include "containers/array/npy.h"
#include "containers/array/tree_reader.h"
#include "containers/features.h"
#include "containers/shard_files.h"
#include "core/error.h"
#include "core/visit.h"
#include "formats/nifti/header.h"
#include "formats/registry/built_in.h"
#include "storage/compression/block.h"
#include "storage/path.h"
#include "storage/prefetch/read_plan.h"

namespace feedline::nifti {
namespace {

using arrays::Region;
using arrays::Target;
using storage::Compression;

// zstd gives nothing before its first block is complete.
constexpr std::int64_t kZstdHeadBytes = std::int64_t{132} << 10;
constexpr std::int64_t kHeadBytes = 4096;

/// The voxels as they are stored, with any colours on the last axis. A compressed file is inflated
/// into the cache when a voxel is first needed.
class Voxels final : public arrays::NumberArray, public std::enable_shared_from_this<Voxels> {
 public:
  Voxels(const storage::Source& file, Compression compression, const Header& header, Hash identity)
      : NumberArray(header.voxels.dtype,
                    header.has_colors ? rotated(header.voxels.shape, 1) : header.voxels.shape,
                    identity.add(file.identity().value()).value()),
        file_(file),
        compression_(compression),
        stored_(header.voxels),
        has_colors_(header.has_colors) {
    if (compression == Compression::none) media::require_complete(stored_, file.size());
    const auto codec =
        compression == Compression::zstd ? storage::Codec::zstd : storage::Codec::gzip;
    if (stored_.bytes() > storage::largest_plain_size(codec, file.size()))
      fail<DataError>("its {} bytes cannot hold voxels of {}", file.size(), to_string(shape()));
  }

  void read_box(const Region& box, const Target& target,
                const storage::Gatherer* gatherer) const override {
    open()->read_box(as_stored(box), {target.data, as_stored(target.strides)}, gatherer);
  }

  void plan_box(const Region& box, ReadPlan& reads) const override {
    if (compression_ == Compression::none) return open()->plan_box(as_stored(box), reads);
    if (was_inflated_) return;
    if (!file_.is_remote()) return file_.plan(std::int64_t{0}, file_.size(), reads);
    reads.postpone(this, [self = shared_from_this()] { self->open(); });
  }

 private:
  static Shape rotated(Shape shape, std::size_t by) {
    std::rotate(&shape[0], &shape[by], &shape[0] + shape.rank());
    return shape;
  }
  Shape as_stored(const Shape& shape) const {
    return has_colors_ ? rotated(shape, shape.rank() - 1) : shape;
  }
  Region as_stored(const Region& box) const { return {as_stored(box.start), as_stored(box.shape)}; }

  /// It is not kept, since without a cache it holds all of the file in memory.
  arrays::NumberArrayPtr open() const {
    const storage::Source plain = file_.inflated(compression_);
    was_inflated_ = true;
    if (plain.end() != storage::StreamEnd::complete) fail<DataError>("{}", describe(plain.end()));
    media::require_complete(stored_, plain.size());
    return arrays::contiguous_array(plain, stored_);
  }

  storage::Source file_;
  Compression compression_;
  media::StoredArray stored_;
  bool has_colors_;
  mutable std::atomic<bool> was_inflated_ = false;
};

/// Each voxel times the slope, plus the intercept.
class ScaledVoxels final : public arrays::NumberArray {
 public:
  ScaledVoxels(arrays::NumberArrayPtr stored, const Header& header, DType dtype)
      : NumberArray(dtype, stored->shape(),
                    Hash().add(stored->identity()).add(to_string(dtype)).value()),
        stored_(std::move(stored)),
        slope_(header.slope),
        intercept_(header.intercept) {}

  void read_box(const Region& box, const Target& target,
                const storage::Gatherer* gatherer) const override {
    const Tensor stored = stored_->read(box, gatherer);
    const std::size_t item = item_size(dtype());
    if (target.is_dense(box.shape, item)) return scale(stored, target.data);
    const Tensor scaled = Tensor::empty(dtype(), box.shape);
    scale(stored, scaled.data());
    arrays::copy_box(box.shape, item, scaled.data(),
                     Target::dense(nullptr, box.shape, item).strides, target);
  }

  void plan_box(const Region& box, ReadPlan& reads) const override {
    stored_->plan_box(box, reads);
  }

 private:
  void scale(const Tensor& stored, std::byte* out) const {
    visit_real(stored.dtype(), [&]<class T>(T /*type*/) {
      if constexpr (std::is_arithmetic_v<T>) {
        const auto scaled = [slope = slope_, intercept = intercept_](T value) {
          return (static_cast<double>(value) * slope) + intercept;
        };
        if (dtype() == DType::float32) {
          std::ranges::transform(stored.span<T>(), reinterpret_cast<float*>(out), scaled);
        } else {
          std::ranges::transform(stored.span<T>(), reinterpret_cast<double*>(out), scaled);
        }
      }
    });
  }

  arrays::NumberArrayPtr stored_;
  double slope_;
  double intercept_;
};

/// `path` with the other ending of a pair, which is ".hdr" or ".img", compressed or not.
std::string partner_of(const FileSystem& fs, const std::string& path, std::string_view ending) {
  std::string_view stem = storage::without_extension(path);
  if (storage::extension(path) == ".gz") stem = storage::without_extension(stem);
  const std::string plain = fmt::format("{}{}", stem, ending);
  return !fs.find_status(plain) && fs.find_status(plain + ".gz") ? plain + ".gz" : plain;
}

struct VolumeOptions {
  bool has_affine;
  bool scales;
  bool wants_float64;
};

arrays::NodePtr open_volume(const FileSystem& fs, const std::string& path,
                            const VolumeOptions& options) {
  const storage::Source file(fs, has_ending(path, {".img"}) ? partner_of(fs, path, ".hdr") : path);
  std::string head = file.peek(0, kHeadBytes);
  Compression compression = storage::sniff_compression(head);
  if (compression == Compression::zstd) head = file.peek(0, kZstdHeadBytes);
  const Header header = parse_header(
      compression == Compression::none ? head : storage::inflate_head(compression, head));

  storage::Source data = file;
  if (header.is_pair) {
    const std::string partner = partner_of(fs, path, ".img");
    data = storage::Source(fs, partner);
    // Bare voxels may start like anything.
    compression = partner.ends_with(".gz") ? Compression::gzip : Compression::none;
  }
  arrays::NumberArrayPtr voxels =
      std::make_shared<Voxels>(data, compression, header, file.identity());
  if (options.scales && (header.slope != 1 || header.intercept != 0)) {
    const DType stored = voxels->dtype();
    if (stored > DType::float64)
      fail<DataError>("complex voxels cannot be scaled: give scale=False");
    const bool fits_float32 = item_size(stored) <= 2 || stored == DType::float32;
    voxels = std::make_shared<ScaledVoxels>(
        voxels, header, fits_float32 && !options.wants_float64 ? DType::float32 : DType::float64);
  }
  if (!options.has_affine) return arrays::array_node(voxels);
  const auto member = [](std::string name, const arrays::ArrayPtr& array) {
    return arrays::Member{std::move(name), [array] { return arrays::array_node(array); }};
  };
  return arrays::group_node(
      {member(arrays::kLoneArray, voxels),
       member("affine", arrays::in_memory(header.affine, file.identity().value()))});
}

std::shared_ptr<const Reader> open_volumes(const OpenRequest& request) {
  const Schema declared = declared_features(request.options);
  const VolumeOptions options{request.options["affine"].boolean(),
                              request.options["scale"].boolean(),
                              declared.contains(arrays::kLoneArray) &&
                                  declared[arrays::kLoneArray].dtype == DType::float64};
  require(!options.has_affine || !request.options["rows"].boolean(),
          "affine=True describes whole volumes, and does not go with rows=True");
  return arrays::make_tree_reader("nifti", request, shard_files(request, {".nii", ".hdr"}),
                                  [options](const FileSystemPtr& fs, const std::string& path) {
                                    return open_volume(*fs, path, options);
                                  });
}

int claim_volume(const Probe& probe) {
  if (probe.is_folder) return claims::none;
  if (has_ending(probe.path, {".img"})) {
    const std::string header = partner_of(*probe.file_system, probe.path, ".hdr");
    return probe.file_system->find_status(header) ? claims::content : claims::none;
  }
  return claim_by_signature(is_nifti(probe.head), probe, {".nii"});
}

}  // namespace
}  // namespace feedline::nifti

namespace feedline {

Format nifti_format() {
  return {
      .name = "nifti",
      .summary = "NIfTI 1 and 2: the field array, with its axes as nibabel gives them.",
      .options =
          arrays::tree_options({{"affine", OptionType::boolean, false,
                                 "Adds the field affine, from a voxel's indices to its place."},
                                {"scale", OptionType::boolean, true,
                                 "Applies the header's slope and intercept, which gives floats."}}),
      .open = nifti::open_volumes,
      .claim = nifti::claim_volume,
      .other_names = {"nii"},
  };
}

}  // namespace feedline
