#include <algorithm>

#include "core/strided.h"
#include "gpu/gpu.h"
#include "media/array/noise.h"
#include "media/image/pad.h"
#include "ops/image/options.h"
#include "ops/image/patch.h"
#include "ops/op_step.h"

namespace feedline::image {
namespace {

/// The patch's pixels, HWC.
Tensor make_patch(const media::Rect& rect, int channels, DType dtype, const Fill& value,
                  Random& random) {
  const Shape shape = {rect.height, rect.width, channels};
  if (value.empty() && is_float(dtype)) {
    const Tensor noise = Tensor::empty(DType::float32, shape);
    media::draw_normals(random, noise.span<float>());
    return noise.to(dtype);
  }
  Tensor patch = Tensor::empty(dtype, shape);
  const std::span<std::uint8_t> bytes = media::Pixels::of(patch).bytes();
  if (value.empty()) {
    for (std::uint8_t& byte : bytes) byte = random.bits();
  } else {
    const std::vector<std::uint8_t> pixel = media::fill_pixel(value, channels, dtype);
    fill_with(patch.bytes(), std::as_bytes(std::span(pixel)));
  }
  return patch;
}

/// An array in any of the images' layouts.
class Frames {
 public:
  Frames(const Tensor& like, Layout layout, std::byte* data)
      : shape_(like.shape()),
        axes_(axes_of(layout, shape_.rank())),
        item_bytes_(item_size(like.dtype())),
        data_(data) {}

  Size size() const {
    return {checked_extent(extent(axes_.height)), checked_extent(extent(axes_.width))};
  }
  int channels() const { return checked_extent(extent(axes_.channels)); }

  /// `patch` is HWC, and goes onto every frame.
  void paste(const Tensor& patch, int top, int left) const {
    const std::int64_t down = stride(axes_.height);
    const std::int64_t across = stride(axes_.width);
    copy_strided(patch.shape().with_front(extent(axes_.frames)), item_bytes_, patch.data(),
                 dense_strides(patch.shape(), item_bytes_).with_front(0),
                 data_ + (top * down) + (left * across),
                 {stride(axes_.frames), down, across, stride(axes_.channels)});
  }

 private:
  std::int64_t extent(std::optional<std::size_t> axis) const { return axis ? shape_[*axis] : 1; }

  std::int64_t stride(std::optional<std::size_t> axis) const {
    return axis ? dense_strides(shape_, item_bytes_)[*axis] : 0;
  }

  Shape shape_;
  ImageAxes axes_;
  std::size_t item_bytes_;
  std::byte* data_;
};

/// Not an ImageOp: it usually follows `normalize`, whose layouts an ImagePlan does not take.
class RandomErasing final : public Op {
 public:
  explicit RandomErasing(RandomErasingOptions options)
      : options_(std::move(options)),
        patches_(options_.scale, options_.ratio, PatchDistribution::Ratio::height_to_width) {
    check_probability(options_.p);
    check_range("scale", options_.scale, 0, 1);
  }

  bool is_random() const override { return true; }
  Feature output(const Feature& input) const override { return require_image(input); }

  void apply(const Tensor& input, Random random, Slot& output) const override {
    std::ranges::copy(input.bytes(), output.allocate(input.dtype(), input.shape()).begin());
    erase(output, random);
  }

  StepPtr step(const OpSite& site) const override {
    return gpu::is_gpu(site.input.value.device) ? Op::step(site)
                                                : std::make_shared<InPlace>(*this, site);
  }

 private:
  /// Spares the copy of a normalised image.
  class InPlace final : public OpStep {
   public:
    InPlace(const RandomErasing& op, const OpSite& site) : OpStep(op, site, {}), op_(op) {}

    Fusion fusion() const override { return {&typeid(FinishedImage), nullptr}; }
    void run(Row in, Row out, Random random, const Call& /*call*/) const override {
      // A loader's slot may be meant for a GPU, to which the image would be rendered.
      const std::shared_ptr<Pending> image =
          gpu::is_gpu(out[0]->feature().device) ? nullptr : in[0]->take_pending();
      if (!image) return op_.apply(in[0]->view(), random, *out[0]);
      image->write(*out[0]);
      op_.erase(*out[0], random);
    }

   private:
    const RandomErasing& op_;
  };

  /// `written` has memory of its own.
  void erase(const Slot& written, Random random) const {
    if (!random.chance(options_.p)) return;
    const Tensor image = written.view();
    const Frames frames(image, require_image(written.feature()).layout, image.data());
    const Size size = frames.size();
    if (const auto rect = patches_.draw(size, {size.height - 1, size.width - 1}, random)) {
      const Tensor patch =
          make_patch(*rect, frames.channels(), image.dtype(), options_.value, random);
      frames.paste(patch, rect->top, rect->left);
    }
  }

  RandomErasingOptions options_;
  PatchDistribution patches_;
};

/// The word "random" stands for no levels, which means noise.
Conversion<Fill> levels_or_noise() {
  Conversion<Fill> levels = feedline::conversion(Of<Fill>());
  levels.type.words = {"random"};
  return {levels.type,
          [=](std::string_view name, const Argument& given) {
            const auto* word = given.get_if<Value>();
            return word != nullptr && *word == "random" ? Fill() : levels.read(name, given);
          },
          [=](const Fill& fill) { return fill.empty() ? Argument("random") : levels.write(fill); }};
}

}  // namespace

OpDefinition random_erasing_op() {
  using O = RandomErasingOptions;
  return {.name = "image.random_erasing",
          .summary = "Covers a random rectangle. It may come before or after `normalize`.",
          .options =
              {probability_option(&O::p, 0.5),
               {"scale", &O::scale, Value::List{0.02, 0.33},
                "The least and greatest share of the image's area."},
               {"ratio", &O::ratio, Value::List{0.3, 3.3},
                "The least and greatest ratio of height to width."},
               {"value", &O::value, 0,
                "One value for all channels, or one for each. \"random\" is noise: standard normal "
                "in floats, and uniform in integers.",
                levels_or_noise()}},
          .factory = constructor<RandomErasing, O>()};
}

OpPtr random_erasing(const RandomErasingOptions& options) {
  return random_erasing_op().create_from(options);
}

}  // namespace feedline::image
