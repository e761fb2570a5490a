#include <algorithm>
#include <bit>
#include <cmath>

#include "compat/dali/operators/families.h"
#include "compat/dali/operators/images.h"
#include "compat/dali/operators/windows.h"
#include "core/error.h"
#include "media/array/arithmetic.h"
#include "media/array/convert.h"

namespace feedline::compat::dali {
namespace {

Shape in_order(const Shape& shape, const Axes& order) {
  Shape result;
  for (const std::size_t axis : order) result.push_back(shape[axis]);
  return result;
}

/// The channels after `pad_output`.
std::int64_t padded_channels(std::int64_t channels) {
  return channels == kVariable ? kVariable
                               : static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(channels));
}

class CropMirrorNormalize {
 public:
  explicit CropMirrorNormalize(const Site& site)
      : input_(as_image(site.input(), "DHWC")),
        rule_(bounded(crop_rule(site, input_), bounds_policy(site))),
        pads_channels_(site.flag("pad_output")) {
    output_.dtype = site.dtype_or(DType::float32);
    output_.layout =
        site.word("output_layout").empty() ? input_.layout : site.word("output_layout");
    require(std::ranges::is_permutation(output_.layout, input_.layout),
            "output_layout '{}' is no order of the input's layout, '{}'", output_.layout,
            input_.layout);
    order_ = axes_named(output_.layout, input_);
    output_.shape = in_order(rule_.size, order_);
    if (pads_channels_) {
      std::int64_t& channels = output_.shape[axes_named("C", output_)[0]];
      channels = padded_channels(channels);
    }
    static const Named<Layout> kFused = {{"HWC", Layout::hwc},
                                         {"CHW", Layout::chw},
                                         {"FHWC", Layout::thwc},
                                         {"FCHW", Layout::tchw},
                                         {"CFHW", Layout::cthw}};
    if (is_interleaved(input_) && kFused.contains(output_.layout)) layout_ = kFused[output_.layout];
  }

  const Type& output() const { return output_; }
  bool fuses() const { return layout_ != Layout::none; }

  void operator()(Call& call) const {
    const image::NormalizeOptions options = normalization(call);
    const std::shared_ptr<ImagePlan> plan = fuses() ? call.image() : nullptr;
    const Shape shape = plan ? plan->shape() : call.input().shape();
    const Window window = rule_.of(shape, call);
    const Window inside = window.clipped(shape);
    const bool mirrors = call.flag("mirror");

    Tensor values;
    if (const auto rect = plan ? as_rect(inside, shape) : std::nullopt) {
      plan->crop(*rect);
      if (mirrors) plan->flip_horizontally();
      plan->set_white(1);
      plan->normalize(options);
      if (options.dtype == output_.dtype && !pads_channels_ && inside.size == window.size)
        return plan->write(call.output());
      values = computed(*plan, options.dtype);
    } else {
      const Tensor array = plan ? computed(*plan, input_.dtype) : call.input();
      values = normalized(media::cut(array, inside, {}), mirrors, options);
    }
    call.give(padded(std::move(values), window, inside, call));
  }

 private:
  /// With scale and shift folded into the mean and the deviation.
  image::NormalizeOptions normalization(const Call& call) const {
    const std::size_t count = std::max(call.numbers("mean").size(), call.numbers("std").size());
    image::NormalizeOptions options{
        .mean = call.numbers("mean", count),
        .std = call.numbers("std", count),
        .dtype = output_.dtype == DType::float16 ? DType::float16 : DType::float32,
        .layout = layout_};
    require(!options.mean.empty() && !options.std.empty(), "mean and std must not be empty");
    for (std::size_t i = 0; i < count; ++i) {
      options.std[i] /= call.number("scale");
      require(std::isnormal(options.std[i]), "std and scale must not be 0");
      options.mean[i] -= call.number("shift") * options.std[i];
    }
    return options;
  }

  /// What an ImagePlan does, for any layout.
  Tensor normalized(Tensor values, bool mirrors, const image::NormalizeOptions& options) const {
    if (mirrors) values = media::flipped(values, axes_named("W", input_));
    for (const auto& [op, factors] : {std::pair(media::Binary::subtract, &options.mean),
                                      std::pair(media::Binary::divide, &options.std)}) {
      const Tensor each = for_channels(*factors, DType::float32, values.shape(), input_.layout);
      values = media::combine(op, values, each, DType::float32);
    }
    return output_.layout == input_.layout ? values : media::permuted(values, order_);
  }

  /// Adds what lies outside the input to `values`, which are the part `inside` of `window`.
  Tensor padded(Tensor values, Window window, const Window& inside, const Call& call) const {
    for (std::size_t axis = 0; axis < order_.size(); ++axis) {
      std::int64_t& start = window.start[axis];
      start -= inside.start[axis];
      if (input_.layout[axis] == 'W' && call.flag("mirror"))
        start = inside.size[axis] - start - window.size[axis];
      if (input_.layout[axis] == 'C' && pads_channels_)
        window.size[axis] = padded_channels(window.size[axis]);
    }
    window = {in_order(window.start, order_), in_order(window.size, order_)};
    if (window.size == values.shape()) return values;
    Numbers fill = call.numbers("fill_values");
    if (pads_channels_ && fill.size() > 1) fill.resize(padded_channels(std::ssize(fill)));
    return media::cut(values, window,
                      for_channels(fill, values.dtype(), window.size, output_.layout));
  }

  Type input_;
  WindowRule rule_;
  bool pads_channels_;
  Type output_;
  /// The input's axis for each of the output's.
  Axes order_;
  /// The output's layout, if an ImagePlan can write it.
  Layout layout_ = Layout::none;
};

Kernel bind_crop_mirror_normalize(const Site& site) {
  const CropMirrorNormalize kernel(site);
  return {{kernel.output()}, kernel, kernel.fuses()};
}

}  // namespace

Operators crop_mirror_normalize_operators() {
  return {{"crop_mirror_normalize", "Crops, mirrors, normalises and orders the axes, in one pass.",
           bind_crop_mirror_normalize,
           crop_parameters() + bounds_parameters() +
               Parameters{integer("mirror", 0).per_sample(), numbers("mean", {0}).per_sample(),
                          numbers("std", {1}).per_sample(), number("scale", 1), number("shift", 0),
                          output_type("float32"), word("output_layout", "CHW"), flag("pad_output"),
                          word("image_type").tuning()}}};
}

}  // namespace feedline::compat::dali
