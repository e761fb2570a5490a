#include "containers/chunked/bands.h"

#include <feedline/config.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <vector>

#include "containers/array/bounded_map.h"
#include "containers/array/copy.h"
#include "containers/chunked/chunked_array.h"
#include "core/error.h"
#include "core/hash.h"
#include "core/settings.h"
#include "storage/blob.h"
#include "storage/cache/chunk_cache.h"
#include "storage/prefetch/read_plan.h"

namespace feedline::arrays {
namespace {

constexpr std::int64_t kLargestBandBytes = std::int64_t{1} << 30;
constexpr std::size_t kMostOpenBands = std::size_t{1} << 16;
// Up to here, decoding again costs little more than reading a copy.
constexpr std::int64_t kTolerableWaste = 3;
// From here on, finding a row's chunks costs more than copying it.
constexpr std::int64_t kManyChunks = 8;
constexpr std::int64_t kMostBandParts = 64;

Region band_at(const ChunkedArray& array, std::int64_t row) {
  Region box = Region::whole(array.shape());
  box.start[0] = row - (row % array.chunk_shape()[0]);
  box.shape[0] = std::min(array.chunk_shape()[0], box.shape[0] - box.start[0]);
  return box;
}

/// A band's elements. All threads that want a row of it share the decoding.
class DecodedBand final : public storage::Chunk {
 public:
  DecodedBand(const ChunkedArray& array, const Region& box)
      : box_(box), elements_(Tensor::empty(array.dtype(), box.shape)) {
    Shape part_shape = box.shape;
    const Shape chunks = cells_touching(box, array.chunk_shape()).shape;
    const auto axis = std::ranges::max_element(chunks) - chunks.begin();
    part_shape[axis] = array.chunk_shape()[axis] * (1 + ((chunks[axis] - 1) / kMostBandParts));
    for_each_position(cells_touching(Region::whole(box.shape), part_shape),
                      [&](const Shape& position) {
                        Region part = cell_at(position, part_shape);
                        part.start[0] = box.start[0];
                        parts_.push_back(std::make_unique<Part>(intersection(part, box)));
                      });
  }

  std::int64_t bytes() const override { return std::ssize(elements_.bytes()); }

  /// Decodes what is still missing.
  const Tensor& elements(const ChunkedArray& array) const {
    if (*is_complete_) return elements_;
    const Target all = Target::dense(elements_.data(), box_.shape, item_size(array.dtype()));
    for (const bool waits : {false, true}) {
      for (const std::unique_ptr<Part>& part : parts_) {
        const std::unique_lock lock =
            waits ? std::unique_lock(part->mutex) : std::unique_lock(part->mutex, std::try_to_lock);
        if (!lock || part->is_decoded) continue;
        array.read_box(part->box, all.within(box_, part->box), nullptr);
        part->is_decoded = true;
      }
    }
    *is_complete_ = true;
    return elements_;
  }

 private:
  struct Part {
    explicit Part(const Region& own) : box(own) {}

    Region box;
    std::mutex mutex;
    bool is_decoded = false;
  };

  Region box_;
  Tensor elements_;
  std::vector<std::unique_ptr<Part>> parts_;
  std::unique_ptr<std::atomic<bool>> is_complete_ = std::make_unique<std::atomic<bool>>();
};

/// What a copy on disk is made of.
class BandBytes final : public storage::Blob {
 public:
  BandBytes(std::shared_ptr<const ChunkedArray> array, const Region& box)
      : array_(std::move(array)), box_(box) {}

  std::int64_t size() const override {
    return media::StoredArray{array_->dtype(), box_.shape}.bytes();
  }
  void read(std::int64_t offset, std::span<std::byte> out) const override {
    std::ranges::copy(decode().bytes().subspan(offset, out.size()), out.begin());
  }

  Tensor decode() const { return array_->read(box_); }

  std::uint64_t version() const {
    Hash hash = Hash().add("band").add(box_.start[0]);
    for_each_position(cells_touching(box_, array_->chunk_shape()),
                      [&](const Shape& position) { hash.add(array_->store().version(position)); });
    return hash.value();
  }

 private:
  std::shared_ptr<const ChunkedArray> array_;
  Region box_;
};

class BandedArray final : public NumberArray {
 public:
  BandedArray(std::shared_ptr<const ChunkedArray> array, bool may_use_disk)
      : NumberArray(array->dtype(), array->shape(), array->identity()),
        array_(std::move(array)),
        row_shape_(region_of(0).shape),
        row_bytes_(bytes_of(row_shape_)),
        chunk_bytes_(bytes_of(array_->chunk_shape())),
        all_chunks_bytes_(Shape{chunk_count(region_of({})), chunk_bytes_}.elements()),
        has_scattered_rows_(chunk_count(region_of(0)) >= kManyChunks),
        disk_(may_use_disk ? Disk::allowed : Disk::ruled_out) {}

  std::optional<std::uint64_t> content_hash() const override { return array_->content_hash(); }
  std::int64_t chunk_rows() const override { return array_->chunk_rows(); }

  void read_box(const Region& box, const Target& target,
                const storage::Gatherer* gatherer) const override {
    if (suits_disk(box) && uses_disk() && read_from_disk(box, target)) return;
    delivered_bytes_ += bytes_of(box.shape);
    const Region band = band_at(*array_, box.start[0]);
    if (!has_scattered_rows_ || box.shape != row_shape_ ||
        bytes_of(band.shape) > chunk_cache_bytes() / 4)
      return array_->read_box(box, target, gatherer);
    const auto decoded =
        storage::ChunkCache::get(key_of(band), [&] { return DecodedBand(*array_, band); });
    copy_part(decoded->elements(*array_), band, box, target);
  }

  void plan_box(const Region& box, ReadPlan& reads) const override {
    if (disk_ == Disk::in_use && suits_disk(box)) return;
    const std::uint64_t key = key_of(band_at(*array_, box.start[0]));
    if (box.shape != row_shape_ || (!storage::ChunkCache::find(key) && reads.is_first_mention(key)))
      array_->plan_box(box, reads);
  }

 private:
  enum class Disk : std::uint8_t { allowed, in_use, ruled_out };

  std::int64_t bytes_of(const Shape& box) const { return media::StoredArray{dtype(), box}.bytes(); }
  std::int64_t chunk_count(const Region& box) const {
    return cells_touching(box, array_->chunk_shape()).shape.elements();
  }
  std::uint64_t key_of(const Region& band) const {
    return Hash().add(identity()).add("band").add(band.start[0]).value();
  }

  void copy_part(const Tensor& elements, const Region& whole, const Region& box,
                 const Target& target) const {
    const Target part =
        Target::dense(elements.data(), whole.shape, item_size(dtype())).within(whole, box);
    copy_box(box.shape, item_size(dtype()), part.data, part.strides, target);
  }

  /// The disk is read a whole row at a time.
  bool suits_disk(const Region& box) const {
    return box.shape[0] == 1 && row_bytes_ * kTolerableWaste / chunk_bytes_ <= chunk_count(box);
  }

  bool uses_disk() const {
    const std::int64_t first_pass = std::min(all_chunks_bytes_, chunk_cache_bytes());
    if (disk_ == Disk::allowed &&
        array_->decoded_bytes() - first_pass > kTolerableWaste * (delivered_bytes_ + row_bytes_))
      disk_ = Disk::in_use;
    return disk_ == Disk::in_use;
  }

  bool read_from_disk(const Region& box, const Target& target) const try {
    const Region band = band_at(*array_, box.start[0]);
    const auto copy = copies_.get(band.start[0], [&] {
      const auto bytes = std::make_shared<const BandBytes>(array_, band);
      return storage::converted_blob(
          bytes->version(), [bytes](const storage::Sink& sink) { sink(bytes->decode().bytes()); },
          bytes);
    });
    const std::int64_t offset = (box.start[0] - band.start[0]) * row_bytes_;
    if (box.shape == row_shape_ && target.is_dense(box.shape, item_size(dtype()))) {
      (*copy)->read(offset, std::span(target.data, row_bytes_));
    } else {
      const Tensor row = Tensor::empty(dtype(), row_shape_);
      (*copy)->read(offset, row.bytes());
      copy_part(row, region_of(box.start[0]), box, target);
    }
    return true;
  } catch (const IoError&) {
    // Without room for the copy it is only slow. Any other failure comes again.
    disk_ = Disk::ruled_out;
    return false;
  }

  std::shared_ptr<const ChunkedArray> array_;
  Shape row_shape_;
  std::int64_t row_bytes_;
  std::int64_t chunk_bytes_;
  std::int64_t all_chunks_bytes_;
  bool has_scattered_rows_;
  BoundedMap<std::shared_ptr<const storage::Blob>> copies_{kMostOpenBands};
  mutable std::atomic<std::int64_t> delivered_bytes_ = 0;
  mutable std::atomic<Disk> disk_;
};

}  // namespace

ArrayPtr with_bands(ArrayPtr array, bool may_use_disk) {
  const std::int64_t largest =
      std::min(kLargestBandBytes, configure()["max_sample_bytes"].integer());
  auto chunked = std::dynamic_pointer_cast<const ChunkedArray>(array);
  if (!chunked || chunked->chunk_shape()[0] <= kTolerableWaste ||
      BandBytes(chunked, band_at(*chunked, 0)).size() > largest)
    return array;
  return std::make_shared<BandedArray>(std::move(chunked), may_use_disk);
}

}  // namespace feedline::arrays
