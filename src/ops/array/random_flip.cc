#include <feedline/array.h>
#include <feedline/op_registry.h>

#include <algorithm>

#include "core/error.h"
#include "core/features.h"
#include "media/image/feature.h"
#include "ops/array/picking_op.h"
#include "ops/array/rearrange.h"
#include "ops/image/op.h"

namespace feedline::array {
namespace {

/// The axis of `other` that is `axis` of `own`, or none if it lacks that. Where the ranks differ,
/// one of the two has channels, before the axes that they share or else after them.
std::optional<std::size_t> matching_axis(std::size_t axis, const Shape& own, std::string_view name,
                                         const Shape& other) {
  if (own.rank() == other.rank() && own[axis] == other[axis]) return axis;
  const std::size_t shared = std::min(own.rank(), other.rank());
  const std::size_t before = own.rank() - shared;
  if (shared > 0 && std::equal(own.end() - shared, own.end(), other.end() - shared))
    return axis >= before ? std::optional(axis + other.rank() - own.rank()) : std::nullopt;
  if (shared > 0 && std::equal(own.begin(), own.begin() + shared, other.begin()))
    return axis < shared ? std::optional(axis) : std::nullopt;
  fail<DataError>("it is {}, and '{}' is {}, so they cannot be flipped alike", to_string(own), name,
                  to_string(other));
}

class RandomFlip final : public PickingOp {
 public:
  explicit RandomFlip(const RandomFlipOptions& options)
      : PickingOp(options.also), axes_(options.axis), p_(options.p) {
    check_probability(p_);
    require(!axes_.empty(), "give at least one axis");
  }

  Feature output(const Feature& input) const override {
    require_array(input);
    std::vector<AxisOrigin> origins(input.shape.rank());
    for (std::size_t axis = 0; axis < origins.size(); ++axis) origins[axis].axis = axis;
    for (const int given : axes_) {
      AxisOrigin& origin = origins[checked_axis(given, input.shape)];
      require(origin.is_whole, "axis {} is named twice", origin.axis);
      origin = {origin.axis, -1, -1, false};
    }
    return reshaped(input, input.shape, origins, "random_flip");
  }

  Motion motion(const Feature& input) const override {
    return {.untracked = std::ranges::any_of(axes_, [&](int axis) {
              return may_be_spatial(input, checked_axis(axis, input.shape));
            })};
  }

  void pick(Views& views, Random random) const override {
    const Shape shape = views.own.shape();
    for (const int given : axes_) {
      const std::size_t axis = checked_axis(given, shape);
      const bool flips = random.chance(p_);
      if (flips) views.own.flip(axis);
      for (auto& [name, view] : views.also) {
        const std::optional<std::size_t> same = matching_axis(axis, shape, name, view.shape());
        if (flips && same) view.flip(*same);
      }
    }
  }

 private:
  /// A mask still lies on its image. Which axes of anything else are reversed is not known yet.
  Feature follower_output(const Feature& input) const override {
    if (input.annotation == Annotation::mask) return elementwise(input, input.dtype);
    std::vector<AxisOrigin> origins(input.shape.rank());
    for (std::size_t axis = 0; axis < origins.size(); ++axis) origins[axis] = {axis, -1, -1, false};
    return reshaped(input, input.shape, origins, "random_flip");
  }

  std::vector<int> axes_;
  double p_;
};

}  // namespace

OpDefinition random_flip_op() {
  using O = RandomFlipOptions;
  return {.name = "array.random_flip",
          .summary = "Reverses an axis at random.",
          .options = {{"axis", &O::axis, kRequired,
                       "The axis, or several that each get a draw of their own."},
                      {"p", &O::p, 0.5, "The probability that an axis is reversed."},
                      {"also", &O::also, Value(), "Other fields that are reversed alike."}},
          .factory = constructor<RandomFlip, O>()};
}

OpPtr random_flip(const RandomFlipOptions& options) {
  return random_flip_op().create_from(options);
}

}  // namespace feedline::array
