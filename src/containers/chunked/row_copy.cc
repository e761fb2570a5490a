#include "containers/chunked/row_copy.h"

#include <algorithm>
#include <atomic>

#include "containers/array/bounded_map.h"
#include "containers/array/copy.h"
#include "containers/chunked/chunked_array.h"
#include "core/error.h"
#include "core/hash.h"
#include "core/settings.h"
#include "storage/blob.h"

namespace feedline::arrays {
namespace {

// A band is put together in memory.
constexpr std::int64_t kLargestBandBytes = std::int64_t{1} << 30;
constexpr std::size_t kMostOpenBands = std::size_t{1} << 16;
// Up to here, decoding again costs little more than reading a copy.
constexpr std::int64_t kTolerableWaste = 3;

/// The rows that share their chunks, in C order.
class Band final : public storage::Blob {
 public:
  Band(std::shared_ptr<const ChunkedArray> array, std::int64_t number)
      : array_(std::move(array)), box_(Region::whole(array_->shape())) {
    box_.start[0] = number * array_->chunk_shape()[0];
    box_.shape[0] = std::min(array_->chunk_shape()[0], box_.shape[0] - box_.start[0]);
  }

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

class RowCopy final : public NumberArray {
 public:
  explicit RowCopy(std::shared_ptr<const ChunkedArray> array)
      : NumberArray(array->dtype(), array->shape(), array->identity()),
        array_(std::move(array)),
        row_bytes_(bytes_of(shape().without_front())),
        chunk_bytes_(bytes_of(array_->chunk_shape())),
        all_chunks_bytes_(Shape{chunk_count(Region::whole(shape())), chunk_bytes_}.elements()) {}

  std::optional<std::uint64_t> content_hash() const override { return array_->content_hash(); }
  std::int64_t chunk_rows() const override { return array_->chunk_rows(); }

  void read_box(const Region& box, const Target& target,
                const storage::Gatherer* gatherer) const override {
    if (suits_copy(box) && uses_copy() && read_copy(box, target)) return;
    array_->read_box(box, target, gatherer);
    delivered_bytes_ += bytes_of(box.shape);
  }

  void plan_box(const Region& box, ReadPlan& reads) const override {
    if (state_ != State::copying || !suits_copy(box)) array_->plan_box(box, reads);
  }

 private:
  enum class State : std::uint8_t { watching, copying, has_no_cache };
  using BlobPtr = std::shared_ptr<const storage::Blob>;

  std::int64_t bytes_of(const Shape& box) const { return media::StoredArray{dtype(), box}.bytes(); }
  std::int64_t chunk_count(const Region& box) const {
    return cells_touching(box, array_->chunk_shape()).shape.elements();
  }

  /// The copy is read a whole row at a time.
  bool suits_copy(const Region& box) const {
    return box.shape[0] == 1 && row_bytes_ * kTolerableWaste / chunk_bytes_ <= chunk_count(box);
  }

  bool uses_copy() const {
    const std::int64_t first_pass = std::min(all_chunks_bytes_, chunk_cache_bytes());
    if (state_ == State::watching &&
        array_->decoded_bytes() - first_pass > kTolerableWaste * (delivered_bytes_ + row_bytes_))
      state_ = State::copying;
    return state_ == State::copying;
  }

  bool read_copy(const Region& box, const Target& target) const try {
    const std::int64_t row = box.start[0];
    const std::int64_t rows = array_->chunk_shape()[0];
    const auto copy = bands_.get(row / rows, [&] {
      const auto band = std::make_shared<const Band>(array_, row / rows);
      return storage::converted_blob(
          band->version(), [band](const storage::Sink& sink) { sink(band->decode().bytes()); },
          band);
    });
    const Region whole = region_of(row);
    const std::size_t item = item_size(dtype());
    if (box.shape == whole.shape && target.is_dense(box.shape, item)) {
      (*copy)->read(row % rows * row_bytes_, std::span(target.data, row_bytes_));
      return true;
    }
    const Tensor elements = Tensor::empty(dtype(), whole.shape);
    (*copy)->read(row % rows * row_bytes_, elements.bytes());
    const Target part = Target::dense(elements.data(), whole.shape, item).within(whole, box);
    copy_box(box.shape, item, part.data, part.strides, target);
    return true;
  } catch (const IoError&) {
    // Without room for the copy it is only slow. Any other failure comes again.
    state_ = State::has_no_cache;
    return false;
  }

  std::shared_ptr<const ChunkedArray> array_;
  std::int64_t row_bytes_;
  std::int64_t chunk_bytes_;
  std::int64_t all_chunks_bytes_;
  BoundedMap<BlobPtr> bands_{kMostOpenBands};
  mutable std::atomic<std::int64_t> delivered_bytes_ = 0;
  mutable std::atomic<State> state_ = State::watching;
};

}  // namespace

ArrayPtr with_row_copy(ArrayPtr array) {
  auto chunked = std::dynamic_pointer_cast<const ChunkedArray>(array);
  if (!chunked || chunked->chunk_shape()[0] <= kTolerableWaste ||
      Band(chunked, 0).size() > kLargestBandBytes)
    return array;
  return std::make_shared<RowCopy>(std::move(chunked));
}

}  // namespace feedline::arrays
