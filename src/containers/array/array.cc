#include "containers/array/array.h"

#include <algorithm>

#include "containers/array/copy.h"
#include "core/error.h"
#include "core/strided.h"

namespace feedline::arrays {
namespace {

// Offsets in bytes, and boxes that reach outside, then never overflow.
constexpr std::int64_t kMostElements = std::int64_t{1} << 57;
constexpr std::int64_t kMostPlannedElements = std::int64_t{1} << 30;

class MemoryArray final : public NumberArray {
 public:
  MemoryArray(const Shape& shape, Tensor elements, const Shape& strides, std::uint64_t identity)
      : NumberArray(elements.dtype(), shape, identity),
        elements_(std::move(elements)),
        strides_(strides) {}

  void read_box(const Region& box, const Target& target,
                const storage::Gatherer* /*gatherer*/) const override {
    copy_box(box.shape, item_size(dtype()), elements_.data() + offset_of(box.start, strides_),
             strides_, target);
  }
  void plan_box(const Region& /*box*/, ReadPlan& /*reads*/) const override {}

 private:
  Tensor elements_;
  Shape strides_;
};

}  // namespace

Array::Array(const Shape& shape) : shape_(shape) {
  Shape counted = shape;
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] < 0) fail<DataError>("its shape has the extent {}", shape[axis]);
    counted[axis] = std::max<std::int64_t>(shape[axis], 1);
  }
  if (counted.elements() > kMostElements)
    fail<DataError>("its shape {} has more than 2^57 elements", to_string(shape));
}

Region Array::region_of(RowNumber row) const {
  Region region = Region::whole(shape_);
  if (row) {
    region.start[0] = *row;
    region.shape[0] = 1;
  }
  return region;
}

Tensor NumberArray::read(const Region& box, const storage::Gatherer* gatherer) const {
  Tensor result = Tensor::empty(dtype_, box.shape);
  if (box.shape.elements() > 0)
    read_box(box, Target::dense(result.data(), box.shape, item_size(dtype_)), gatherer);
  return result;
}

void NumberArray::write(RowNumber row, const storage::Gatherer* gatherer, Slot& slot) const {
  const Region box = region_of(row);
  write_converted(dtype_, sample_shape(row.has_value()), slot, [&](std::byte* out) {
    if (box.shape.elements() > 0)
      read_box(box, Target::dense(out, box.shape, item_size(dtype_)), gatherer);
  });
}

void NumberArray::plan(RowNumber row, ReadPlan& reads) const {
  if (const Region box = region_of(row); is_worth_planning(box)) plan_box(box, reads);
}

bool is_worth_planning(const Region& box) {
  return box.shape.elements() > 0 && box.shape.elements() <= kMostPlannedElements;
}

NumberArrayPtr in_memory(Tensor tensor, std::uint64_t identity) {
  const Shape shape = tensor.shape();
  const Shape strides = dense_strides(shape, item_size(tensor.dtype()));
  return std::make_shared<MemoryArray>(shape, std::move(tensor), strides, identity);
}

NumberArrayPtr constant_array(const Shape& shape, Tensor value, std::uint64_t identity) {
  const Shape strides = repeating_strides(shape, value);
  return std::make_shared<MemoryArray>(shape, std::move(value), strides, identity);
}

Tensor zero_of(DType dtype) {
  Tensor zero = Tensor::empty(dtype, {});
  std::ranges::fill(zero.bytes(), std::byte{0});
  return zero;
}

}  // namespace feedline::arrays
