#include <algorithm>

#include "core/error.h"
#include "core/strided.h"
#include "core/table.h"
#include "gpu/columns.h"
#include "loader/batch/collator.h"

namespace feedline {
namespace {

/// Copies `from` into the corner of `into`, and fills the rest.
void place(const Tensor& from, const Tensor& into, const Tensor& fill) {
  if (from.shape().rank() <= 1 || from.shape().without_front() == into.shape().without_front()) {
    std::ranges::copy(from.bytes(), into.data());
    return fill_with(into.bytes().subspan(from.bytes().size()), fill.bytes());
  }
  std::size_t written = 0;
  for (std::int64_t row = 0; row < from.shape()[0]; ++row) {
    const Tensor part = into.row(row);
    place(from.row(row), part, fill);
    written += part.bytes().size();
  }
  fill_with(into.bytes().subspan(written), fill.bytes());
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

class PadCollator final : public Collator {
 public:
  PadCollator(const Schema::Entry& field, double fill)
      : value_(fill), fill_(fill_for(field, fill)) {}

  void collate(const std::string& name, Column samples, Collation& batch) const override {
    const auto* stacked = std::get_if<Tensor>(&samples);
    const auto* list = std::get_if<std::vector<Tensor>>(&samples);
    const std::int64_t rows = list != nullptr ? std::ssize(*list) : stacked->shape()[0];
    const auto shape_of = [&](std::int64_t row) {
      return list != nullptr ? (*list)[row].shape() : stacked->shape().without_front();
    };

    Shape largest = shape_of(0);
    const Tensor shapes = allocate_stacked(
        DType::int64, {rows, static_cast<std::int64_t>(largest.rank())}, batch.pool);
    std::int64_t* extents = shapes.span<std::int64_t>().data();
    for (std::int64_t row = 0; row < rows; ++row) {
      const Shape shape = shape_of(row);
      for (std::size_t axis = 0; axis < shape.rank(); ++axis)
        largest[axis] = std::max(largest[axis], *extents++ = shape[axis]);
    }
    batch.columns.push_back({name, list != nullptr ? stack(*list, largest, batch) : *stacked});
    batch.columns.push_back({name + "_shape", shapes});
  }

  /// The schema may have been inferred from first samples that happened to agree.
  bool admits_any_extents() const override { return true; }
  std::string describe() const override { return fmt::format("padded with {}", value_); }

 private:
  Tensor stack(const std::vector<Tensor>& samples, const Shape& largest, Collation& batch) const {
    if (gpu::is_gpu(samples[0].device())) return gpu::pad(*batch.work, samples, largest, fill_);
    Tensor values =
        allocate_stacked(fill_.dtype(), largest.with_front(std::ssize(samples)), batch.pool);
    for (std::int64_t row = 0; row < std::ssize(samples); ++row)
      place(samples[row], values.row(row), fill_);
    return values;
  }

  double value_;
  Tensor fill_;
};

}  // namespace

std::unique_ptr<const Collator> pad_collator(const Schema::Entry& field, const Schema& schema,
                                             double fill) {
  auto collator = std::make_unique<PadCollator>(field, fill);
  require(!schema.contains(field.name + "_shape"),
          "padding adds '{}_shape', which is a field already", field.name);
  return collator;
}

}  // namespace feedline
