#include <feedline/array.h>
#include <feedline/op_registry.h>

#include <algorithm>

#include "containers/array/foreground.h"
#include "core/error.h"
#include "media/image/feature.h"
#include "ops/array/picking_op.h"
#include "ops/array/rearrange.h"

namespace feedline::array {
namespace {

class RandomCrop final : public PickingOp {
 public:
  explicit RandomCrop(const RandomCropOptions& options)
      : PickingOp(options.also, options.foreground), options_(options), tile_(options.shape) {
    require(options.foreground_p >= 0 && options.foreground_p <= 1,
            "foreground_p must be between 0 and 1, got {}", options.foreground_p);
    require(options.foreground || options.foreground_p == 0,
            "foreground_p needs foreground, the name of a mask");
  }

  Feature output(const Feature& input) const override {
    if (options_.pad_if_needed && input.dtype != DType::any) {
      try {
        fill_for(input.dtype);
      } catch (const DataError& error) {
        fail<OptionError>("{}", error.what());
      }
    }
    return follower_output(input);
  }

  Motion motion(const Feature& input) const override {
    return {.untracked = std::ranges::any_of(tile_.axes<OptionError>(input.shape), [&](auto axis) {
              return may_be_spatial(input, axis);
            })};
  }

  void pick(Views& views, Random random) const override {
    const Shape extents = extents_of(views.own);
    for (const auto& [name, view] : views.also) require_alike(name, view, extents);
    std::optional<Shape> centre;
    if (views.guide) {
      require_alike(guide().value_or(""), *views.guide, extents);
      centre = draw_centre(*views.guide, random.fork_named("foreground"));
    }

    Shape start = extents;
    for (std::size_t nth = 0; nth < start.rank(); ++nth) {
      const std::int64_t length = tile_.extents()[nth];
      const std::int64_t slack = extents[nth] - length;
      if (slack < 0 && !options_.pad_if_needed) {
        fail<DataError>("an array of {} is too small for a crop of {}: give pad_if_needed=True",
                        to_string(views.own.shape()), to_string(options_.shape));
      }
      // A short axis lies anywhere within the crop.
      const std::int64_t lowest = std::min<std::int64_t>(slack, 0);
      start[nth] = centre
                       ? std::clamp((*centre)[nth] - (length / 2), lowest, lowest + std::abs(slack))
                       : lowest + random.below(std::abs(slack) + 1);
    }
    views.own.crop(tile_.at(start, views.own.shape()), fill_for(views.own.dtype()));
    for (auto& [name, view] : views.also) view.crop(tile_.at(start, view.shape()));
  }

 private:
  Feature follower_output(const Feature& input) const override {
    require_array(input);
    const Shape extents = arrays::pick(input.shape, tile_.axes<OptionError>(input.shape));
    for (std::size_t nth = 0; nth < extents.rank(); ++nth) {
      require(options_.pad_if_needed || extents[nth] == kVariable ||
                  extents[nth] >= tile_.extents()[nth],
              "an array of {} is too small for a crop of {} on its last axes: write None for an "
              "axis that stays whole, or give pad_if_needed=True",
              to_string(input.shape), to_string(options_.shape));
    }
    return tile_.feature(input, "random_crop");
  }

  /// Null stands for 0.
  Tensor fill_for(DType dtype) const {
    if (!options_.pad_if_needed || options_.fill == 0) return {};
    return with_context("fill", [&] { return Tensor::scalar(options_.fill).to(dtype); });
  }

  Shape extents_of(const arrays::ArrayView& view) const {
    return arrays::pick(view.shape(), tile_.axes<DataError>(view.shape()));
  }

  void require_alike(std::string_view name, const arrays::ArrayView& view,
                     const Shape& extents) const {
    if (extents_of(view) == extents) return;
    fail<DataError>("it has {} on the axes that are cut, but '{}' has {}", to_string(extents), name,
                    to_string(extents_of(view)));
  }

  std::optional<Shape> draw_centre(const arrays::ArrayView& mask, Random random) const {
    if (!random.chance(options_.foreground_p)) return std::nullopt;
    const std::optional<Shape> position = arrays::draw_foreground(mask, random);
    if (!position) return std::nullopt;
    return arrays::pick(*position, tile_.axes<DataError>(*position));
  }

  RandomCropOptions options_;
  arrays::TileShape tile_;
};

}  // namespace

OpDefinition random_crop_op() {
  using O = RandomCropOptions;
  return {
      .name = "array.random_crop",
      .summary =
          "Cuts a box out at a random place.\n\nOf an array in a file, only that box is read, "
          "unless "
          "an op before this one computes with the values.",
      .options = {{"shape", &O::shape, kRequired,
                   "The box's extents on the last axes. None takes a whole axis."},
                  {"also", &O::also, Value(), "Other fields that are cut at the same place."},
                  {"foreground", &O::foreground, Value(),
                   "A field whose elements are not 0 where something of interest lies."},
                  {"foreground_p", &O::foreground_p, 0,
                   "The probability that the box is centred on such an element."},
                  {"pad_if_needed", &O::pad_if_needed, false,
                   "Pads an array that is smaller than the box. Otherwise that is a data error."},
                  {"fill", &O::fill, 0, "What it is padded with. The fields of `also` get 0."}},
      .factory = constructor<RandomCrop, O>()};
}

OpPtr random_crop(const RandomCropOptions& options) {
  return random_crop_op().create_from(options);
}

}  // namespace feedline::array
