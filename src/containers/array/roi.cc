#include "containers/array/roi.h"

#include <algorithm>
#include <cmath>

#include "core/choose.h"
#include "core/error.h"
#include "core/strided.h"

namespace feedline {
namespace {

constexpr double kFarthest = 1e12;

Value::List as_list(const Value& value) {
  if (value.is_null() || value.is<Value::List>())
    return value.is_null() ? Value::List() : value.list();
  return {value.is<std::string>() ? parse_json(value.string()) : value};
}

}  // namespace

OptionTable Roi::options() {
  using enum OptionType;
  return {{"roi_start", json, {}, "Where the region to read starts, on each of roi_axes."},
          {"roi_end", json, {}, "Where it ends."},
          {"roi_shape", json, {}, "Its shape, in place of its end."},
          {"rel_roi_start", json, {}, "roi_start as fractions of the extents."},
          {"rel_roi_end", json, {}, "roi_end as fractions."},
          {"rel_roi_shape", json, {}, "roi_shape as fractions."},
          {"roi_axes", json, {}, "The axes that those refer to; by default all."},
          {"out_of_bounds_policy", string, "error", "error, pad or trim_to_shape."},
          {"fill_value", number, 0.0, "What pad fills in."}};
}

Roi::Roi(const Options& options) : fill_(options["fill_value"].number()) {
  for (const Value& axis : as_list(options["roi_axes"])) axes_.push_back(axis.integer());
  count_ = axes_.size();
  start_ = parse_bound(options, "roi_start");
  end_ = parse_bound(options, "roi_end");
  shape_ = parse_bound(options, "roi_shape");
  require(end_.values.empty() || shape_.values.empty(),
          "give the region's end or its shape, not both");

  policy_ = choose<Policy>("out_of_bounds_policy", options["out_of_bounds_policy"].string(),
                           {"error", "pad", "trim_to_shape"});
}

Roi::Bound Roi::parse_bound(const Options& options, const std::string& name) {
  Bound bound{{}, !options["rel_" + name].is_null()};
  require(!bound.is_relative || options[name].is_null(), "give {0} or rel_{0}, not both", name);
  for (const Value& value : as_list(options[bound.is_relative ? "rel_" + name : name])) {
    bound.values.push_back(bound.is_relative ? value.number()
                                             : static_cast<double>(value.integer()));
    require(std::abs(bound.values.back()) < kFarthest, "{} is out of range", name);
  }
  if (count_ == 0) count_ = bound.values.size();
  require(bound.values.empty() || bound.values.size() == count_,
          "{} needs {} numbers, as the region's other options have", name, count_);
  return bound;
}

std::pair<std::int64_t, std::int64_t> Roi::limits(std::size_t position, std::int64_t extent) const {
  const auto rounded = [](double bound) -> std::int64_t {
    return std::llround(std::clamp(bound, -kFarthest, kFarthest));
  };
  const double start = start_.values.empty() ? 0 : start_.at(position, extent);
  if (!end_.values.empty()) return {rounded(start), rounded(end_.at(position, extent))};
  if (shape_.values.empty()) return {rounded(start), extent};
  const double length = shape_.at(position, extent);
  return {rounded(start), shape_.is_relative && start_.is_relative
                              ? rounded(start + length)
                              : rounded(start) + rounded(length)};
}

media::Region Roi::resolve(const Shape& shape) const {
  media::Region region = media::Region::whole(shape);
  const auto rank = static_cast<std::int64_t>(shape.rank());
  if (axes_.empty() && count_ != 0 && count_ != shape.rank())
    fail<DataError>("the region has {} axes, and the array {}: give roi_axes", count_, rank);
  for (std::size_t position = 0; position < count_; ++position) {
    const std::int64_t named =
        axes_.empty() ? static_cast<std::int64_t>(position) : axes_[position];
    if (named < -rank || named >= rank)
      fail<DataError>("an array of {} has no axis {}", to_string(shape), named);
    const std::int64_t axis = named < 0 ? named + rank : named;
    auto [start, end] = limits(position, shape[axis]);
    if (policy_ == Policy::trim_to_shape) {
      start = std::clamp<std::int64_t>(start, 0, shape[axis]);
      end = std::clamp(end, start, shape[axis]);
    }
    if (end < start || (policy_ == Policy::error && (start < 0 || end > shape[axis]))) {
      fail<DataError>(
          "the region from {} to {} does not fit axis {} of {}: see out_of_bounds_policy", start,
          end, axis, to_string(shape));
    }
    region.start[axis] = start;
    region.shape[axis] = end - start;
  }
  return region;
}

std::span<std::byte> Roi::allocate(DType dtype, const media::Region& region, Slot& slot) const {
  const std::span<std::byte> out = slot.allocate(dtype, region.shape);
  if (policy_ == Policy::pad) fill_with(out, fill(dtype).bytes());
  return out;
}

arrays::ArrayView Roi::view_of(arrays::NumberArrayPtr array, arrays::RowNumber row) const {
  arrays::ArrayView view(std::move(array), row);
  if (!is_everything()) view.crop(resolve(view.shape()), fill(view.dtype()));
  return view;
}

Tensor Roi::fill(DType dtype) const {
  if (policy_ == Policy::pad && fill_ != 0)
    return with_context("fill_value", [&] { return Tensor::scalar(fill_).to(dtype); });
  return arrays::zero_of(dtype);
}

}  // namespace feedline
