#include <feedline/array.h>
#include <feedline/op_registry.h>

#include <vector>

#include "core/features.h"
#include "media/array/broadcast.h"
#include "ops/array/elements.h"
#include "ops/array/rearrange.h"

namespace feedline::array {
namespace {

/// Calls `visit(value, group)` for each element. Those of a group differ only on the axes on which
/// `groups` has a 1.
template <class T, class Visit>
void for_each_in_group(T* values, const Shape& shape, const Shape& groups, const Visit& visit) {
  media::BroadcastWalk(shape, shape, groups)
      .for_each_run([&](const media::BroadcastWalk::Run& run) {
        T* const first = values + run.at;
        const std::int64_t group = run.start[1];
        if (run.moves[1]) {
          for (std::int64_t i = 0; i < run.count; ++i) visit(first[i], group + i);
        } else {
          for (std::int64_t i = 0; i < run.count; ++i) visit(first[i], group);
        }
      });
}

class Standardize final : public Op {
 public:
  explicit Standardize(StandardizeOptions options) : options_(std::move(options)) {
    require(options_.eps >= 0, "eps must not be negative, got {}", options_.eps);
  }

  Feature output(const Feature& input) const override {
    require_real(input);
    groups_of(input.shape);
    return substituted(input, input.dtype == DType::float64 ? input.dtype : DType::float32,
                       input.shape, "standardize");
  }

  void apply(const Tensor& input, Random /*random*/, Slot& output) const override {
    const Tensor values = input.to(output.feature().dtype);
    const Tensor result(values.dtype(), values.shape(), output.allocate(values.shape()));
    std::ranges::copy(values.bytes(), result.data());
    if (values.shape().elements() == 0) return;
    if (values.dtype() == DType::float64)
      return standardize(result.span<double>().data(), result.shape());
    standardize(result.span<float>().data(), result.shape());
  }

 private:
  Shape groups_of(Shape shape) const {
    for (const int axis : options_.axes) shape[checked_axis(axis, shape)] = 1;
    for (std::size_t axis = 0; axis < shape.rank() && options_.axes.empty(); ++axis)
      shape[axis] = 1;
    return shape;
  }

  template <class T>
  void standardize(T* values, const Shape& shape) const {
    const Shape groups = groups_of(shape);
    const double count =
        static_cast<double>(shape.elements()) / static_cast<double>(groups.elements());
    std::vector<double> means(groups.elements());
    std::vector<double> scales(groups.elements());
    for_each_in_group(values, shape, groups, [&](T value, auto group) { means[group] += value; });
    for (double& mean : means) mean /= count;
    for_each_in_group(values, shape, groups, [&](T value, auto group) {
      scales[group] += (value - means[group]) * (value - means[group]);
    });
    for (double& scale : scales)
      scale = scale == 0 ? 0 : 1 / std::sqrt((scale / count) + options_.eps);
    for_each_in_group(values, shape, groups, [&](T& value, auto group) {
      value = static_cast<T>((value - means[group]) * scales[group]);
    });
  }

  StandardizeOptions options_;
};

}  // namespace

OpDefinition standardize_op() {
  using O = StandardizeOptions;
  return {.name = "array.standardize",
          .summary =
              "Subtracts each sample's own mean, and divides by its own deviation.\n\nThe "
              "result is float32, or float64 if the input is. Values that are all equal become 0.",
          .options = {{"axes", &O::axes, Value(),
                       "The axes over which those two are taken. By default, all."},
                      {"eps", &O::eps, 0.0, "Added to the variance."}},
          .factory = constructor<Standardize, O>()};
}

OpPtr standardize(const StandardizeOptions& options) {
  return standardize_op().create_from(options);
}

}  // namespace feedline::array
