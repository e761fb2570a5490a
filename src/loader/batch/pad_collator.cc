#include <algorithm>

#include "core/error.h"
#include "core/strided.h"
#include "core/table.h"
#include "gpu/columns.h"
#include "loader/batch/collator.h"

namespace feedline {
namespace {

/// Copies `from` into a corner of `into`, and fills the rest.
void place(const Tensor& from, const Tensor& into, const Tensor& fill, Pad::Side side) {
  const bool is_left = side == Pad::Side::left;
  const std::span<std::byte> all = into.bytes();
  std::size_t used = from.bytes().size();
  if (from.shape().rank() <= 1 || from.shape().without_front() == into.shape().without_front()) {
    std::ranges::copy(from.bytes(), (is_left ? all.last(used) : all).data());
  } else if (const std::int64_t rows = from.shape()[0]; rows > 0) {
    const std::int64_t first = is_left ? into.shape()[0] - rows : 0;
    for (std::int64_t row = 0; row < rows; ++row)
      place(from.row(row), into.row(first + row), fill, side);
    used = rows * into.row(0).bytes().size();
  }
  fill_with(is_left ? all.first(all.size() - used) : all.subspan(used), fill.bytes());
}

/// `value` as a scalar of the field's type.
Tensor fill_for(const Schema::Entry& field, double value) {
  const DType dtype = field.value.dtype;
  require(item_size(dtype) != 0, "cannot pad field '{}', which is {}", field.name,
          to_string(field.value));
  if (value == 0) {
    Tensor zero = Tensor::empty(dtype, {});
    std::ranges::fill(zero.bytes(), std::byte{0});
    return zero;
  }
  try {
    return Tensor::scalar(value).to(dtype);
  } catch (const DataError& error) {
    fail<OptionError>("cannot pad field '{}': {}", field.name, error.what());
  }
}

/// Those that vary, or else the first.
std::vector<std::size_t> padded_axes(const Shape& shape) {
  std::vector<std::size_t> axes;
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == kVariable) axes.push_back(axis);
  }
  if (axes.empty() && shape.rank() > 0) axes.push_back(0);
  return axes;
}

class PadCollator final : public Collator {
 public:
  PadCollator(const Schema::Entry& field, const Pad& pad)
      : pad_(pad),
        fill_(fill_for(field, pad.value)),
        axes_(padded_axes(field.value.shape)),
        empty_(field.value.shape) {
    for (const std::size_t axis : axes_) empty_[axis] = 0;
  }

  void collate(const std::string& name, Column samples, Collation& batch) const override {
    const auto* stacked = std::get_if<Tensor>(&samples);
    const std::vector<Tensor> rows = rows_of(samples);
    const Tensor shapes = allocate_stacked(
        DType::int64, {std::ssize(rows), static_cast<std::int64_t>(empty_.rank())}, batch.pool);
    std::int64_t* extents = shapes.span<std::int64_t>().data();
    Shape largest = rows[0].shape();
    for (const Tensor& row : rows) {
      for (std::size_t axis = 0; axis < largest.rank(); ++axis)
        largest[axis] = std::max(largest[axis], *extents++ = row.shape()[axis]);
    }
    for (const std::size_t axis : axes_)
      largest[axis] = (largest[axis] + pad_.multiple - 1) / pad_.multiple * pad_.multiple;

    const bool fits = stacked != nullptr && largest == rows[0].shape();
    batch.columns.push_back({name, fits ? *stacked : stack(rows, largest, fill_, batch)});
    batch.columns.push_back({name + "_shape", shapes});
    if (!pad_.mask.empty()) batch.columns.push_back({pad_.mask, mask(rows, largest, batch)});
  }

  /// The schema may have been inferred from first samples that happened to agree.
  bool admits_any_extents() const override { return true; }

  std::string describe() const override {
    return fmt::format("padded with {}{}{}", pad_.value,
                       pad_.side == Pad::Side::left ? " on the left" : "",
                       pad_.multiple > 1 ? fmt::format(" to a multiple of {}", pad_.multiple) : "");
  }

 private:
  std::vector<Tensor> rows_of(Column& samples) const {
    std::vector<Tensor> rows;
    if (const auto* stacked = std::get_if<Tensor>(&samples)) {
      for (std::int64_t row = 0; row < stacked->shape()[0]; ++row)
        rows.push_back(stacked->row(row));
      return rows;
    }
    rows = std::move(std::get<1>(samples));
    for (Tensor& row : rows) {
      if (row.dtype() == DType::none) row = Tensor(fill_.dtype(), empty_, {});
    }
    return rows;
  }

  Tensor stack(const std::vector<Tensor>& rows, const Shape& largest, const Tensor& fill,
               Collation& batch) const {
    if (std::ranges::any_of(rows, gpu::is_gpu, &Tensor::device))
      return gpu::pad(*batch.work, rows, largest, fill);
    Tensor values =
        allocate_stacked(fill.dtype(), largest.with_front(std::ssize(rows)), batch.pool);
    for (std::int64_t row = 0; row < std::ssize(rows); ++row)
      place(rows[row], values.row(row), fill, pad_.side);
    return values;
  }

  /// An array of true for each row, padded as the rows are.
  Tensor mask(const std::vector<Tensor>& rows, const Shape& largest, Collation& batch) const {
    const auto over_axes = [&](const Shape& shape) {
      Shape part;
      for (const std::size_t axis : axes_) part.push_back(shape[axis]);
      return part;
    };
    const Tensor trues = allocate_stacked(DType::boolean, over_axes(largest), batch.pool);
    std::ranges::fill(trues.span<bool>(), true);
    std::vector<Tensor> masks;
    for (const Tensor& row : rows) {
      const Shape shape = over_axes(row.shape());
      masks.emplace_back(DType::boolean, shape, trues.bytes().first(shape.elements()));
    }
    return stack(masks, trues.shape(), Tensor::scalar(false), batch);
  }

  Pad pad_;
  Tensor fill_;
  std::vector<std::size_t> axes_;
  /// The shape that stands for a missing value.
  Shape empty_;
};

}  // namespace

std::unique_ptr<const Collator> pad_collator(const Schema::Entry& field, const Pad& pad) {
  require(pad.multiple > 0 && pad.multiple <= INT32_MAX,
          "cannot pad field '{}' to a multiple of {}", field.name, pad.multiple);
  require(pad.side == Pad::Side::right || !gpu::is_gpu(field.value.device),
          "field '{}' is made on a GPU, where it is padded only on the right", field.name);
  return std::make_unique<PadCollator>(field, pad);
}

}  // namespace feedline
