#include "containers/array/contiguous.h"

#include <algorithm>

#include "containers/array/copy.h"
#include "core/strided.h"
#include "storage/prefetch/read_plan.h"

namespace feedline::arrays {
namespace {

// A piece is still in the processor's cache when its rows are picked out.
constexpr std::int64_t kPieceBytes = std::int64_t{128} << 10;

/// A box of a C-ordered array, in pieces that are each worth one read, gaps and all.
class Pieces {
 public:
  Pieces(const Region& box, const Shape& strides, std::int64_t item)
      : box_(box), shape_(box.shape), bytes_(item) {
    bool takes_more = true;
    for (std::size_t axis = shape_.rank(); axis-- > 0;) {
      const bool is_near = strides[axis] - bytes_ <= ReadPlan::kNearBytes;
      const std::int64_t room =
          1 + (std::max<std::int64_t>(kPieceBytes - bytes_, 0) / strides[axis]);
      shape_[axis] = takes_more && is_near ? std::min(shape_[axis], room) : 1;
      takes_more &= shape_[axis] == box.shape[axis];
      bytes_ += (shape_[axis] - 1) * strides[axis];
    }
  }

  std::int64_t longest_bytes() const { return bytes_; }

  template <class Visit>
  void for_each(const Visit& visit) const {
    const Region own = Region::whole(box_.shape);
    for_each_position(cells_touching(own, shape_), [&](const Shape& position) {
      Region piece = intersection(cell_at(position, shape_), own);
      for (std::size_t axis = 0; axis < shape_.rank(); ++axis)
        piece.start[axis] += box_.start[axis];
      visit(piece);
    });
  }

 private:
  Region box_;
  Shape shape_;
  std::int64_t bytes_;
};

class ContiguousArray final : public NumberArray {
 public:
  ContiguousArray(storage::Source source, const media::StoredArray& stored)
      : NumberArray(stored.dtype, stored.shape,
                    source.identity().add(stored.offset).add(to_string(stored.shape)).value()),
        source_(std::move(source)),
        stored_(stored),
        item_(static_cast<std::int64_t>(item_size(stored.dtype))),
        strides_(dense_strides(as_stored(stored.shape), item_)) {}

  void read_box(const Region& wanted, const Target& target,
                const storage::Gatherer* gatherer) const override {
    const Region box{as_stored(wanted.start), as_stored(wanted.shape)};
    const Target into{target.data, as_stored(target.strides)};
    source_.require(first_byte(box), length(box));
    const bool is_raw = !stored_.big_endian && !stored_.fortran_order && dtype() != DType::boolean;
    if (is_raw) return read_raw(box, into, gatherer);

    const std::size_t bytes = box.shape.elements() * item_;
    if (into.is_dense(box.shape, item_)) {
      read_raw(box, into, gatherer);
      return media::make_native(stored_, {into.data, bytes});
    }
    const Tensor dense = Tensor::empty(dtype(), box.shape);
    const Target between = Target::dense(dense.data(), box.shape, item_);
    read_raw(box, between, gatherer);
    media::make_native(stored_, dense.bytes());
    copy_box(box.shape, item_, dense.data(), between.strides, into);
  }

  void plan_box(const Region& wanted, ReadPlan& reads) const override {
    const Region box{as_stored(wanted.start), as_stored(wanted.shape)};
    Pieces(box, strides_, item_).for_each([&](const Region& piece) {
      source_.plan(first_byte(piece), length(piece), reads);
    });
  }

 private:
  Shape as_stored(const Shape& shape) const {
    return stored_.fortran_order ? reversed(shape) : shape;
  }
  std::int64_t first_byte(const Region& box) const {
    return stored_.offset + offset_of(box.start, strides_);
  }
  /// From the box's first element to its last.
  std::int64_t length(const Region& box) const {
    std::int64_t bytes = item_;
    for (std::size_t axis = 0; axis < strides_.rank(); ++axis)
      bytes += (box.shape[axis] - 1) * strides_[axis];
    return bytes;
  }

  void read_raw(const Region& box, const Target& target, const storage::Gatherer* gatherer) const {
    const bool has_gaps = length(box) != box.shape.elements() * item_;
    if (!has_gaps && target.is_dense(box.shape, item_))
      return source_.read(first_byte(box), std::span(target.data, length(box)), gatherer);

    const Pieces pieces(box, strides_, item_);
    const Tensor buffer = Tensor::empty(DType::uint8, {pieces.longest_bytes()});
    const auto copy_pieces = [&](const auto& find_in_memory) {
      pieces.for_each([&](const Region& piece) {
        std::span<std::byte> bytes = find_in_memory(first_byte(piece), length(piece));
        if (bytes.empty()) {
          bytes = buffer.bytes().first(length(piece));
          source_.read(first_byte(piece), bytes, gatherer);
        }
        copy_box(piece.shape, item_, bytes.data(), strides_, target.within(box, piece));
      });
    };
    if (!has_gaps || !with_resident_copy(copy_pieces))
      copy_pieces(
          [](std::int64_t /*offset*/, std::int64_t /*count*/) { return std::span<std::byte>(); });
  }

  /// The kernel would copy the gaps too, which are most of a patch's span. So a small file is kept
  /// in memory. Returns false, without calling `use`, for any other.
  template <class Use>
  bool with_resident_copy(const Use& use) const {
    ReadPlan place;
    source_.plan(0, source_.size(), place);
    const ReadPlan::Stretch whole = place.stretches()[0];
    bool is_used = false;
    whole.blob->with_file([&](const storage::LocalFile& file) {
      storage::ResidentCopy& copy = whole.blob->resident_copy();
      is_used = copy.reserve(whole.blob->size());
      if (!is_used) return;
      use([&](std::int64_t offset, std::int64_t count) {
        return copy.find(file, whole.offset + offset, count);
      });
    });
    return is_used;
  }

  storage::Source source_;
  media::StoredArray stored_;
  std::int64_t item_;
  /// In the file's order of axes, as the boxes of the private methods are.
  Shape strides_;
};

}  // namespace

NumberArrayPtr contiguous_array(storage::Source source, const media::StoredArray& stored) {
  return std::make_shared<ContiguousArray>(std::move(source), stored);
}

}  // namespace feedline::arrays
