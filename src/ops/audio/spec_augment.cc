#include <feedline/audio.h>
#include <feedline/cuda.h>
#include <feedline/op_registry.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/error.h"
#include "core/features.h"
#include "ops/array/rearrange.h"
#include "ops/op_step.h"

namespace feedline::audio {
namespace {

constexpr int kMostMasks = 10'000;

class SpecAugmentStep final : public OpStep {
 public:
  SpecAugmentStep(const Op& op, const OpSite& site, const SpecAugmentOptions& options,
                  std::size_t time_axis)
      : OpStep(op, site, {}), options_(options), time_axis_(time_axis) {}

  void run(Row in, Row out, Random random, const Call& /*call*/) const override {
    const Tensor input = cuda::to_host(in[0]->view());
    const Tensor masked(DType::float32, input.shape(), out[0]->allocate(input.shape()));
    const std::span<const float> values = input.span<float>();
    std::ranges::copy(values, masked.span<float>().begin());
    const auto level =
        static_cast<float>(options_.zero_masking ? 0
                                                 : std::reduce(values.begin(), values.end(), 0.0) /
                                                       std::ssize(values));
    for (int i = 0; i < options_.n_time_masks; ++i)
      mask(masked, time_axis_, options_.time_mask_param, level, random);
    for (int i = 0; i < options_.n_freq_masks; ++i)
      mask(masked, 1 - time_axis_, options_.freq_mask_param, level, random);
  }

 private:
  void mask(const Tensor& values, std::size_t axis, int widest, float level, Random& random) const {
    const auto extent = static_cast<double>(values.shape()[axis]);
    const double limit =
        options_.p == 1 ? widest : std::min<double>(widest, std::trunc(extent * options_.p));
    const double width = random.uniform(0, limit);
    const double start = std::trunc(random.uniform(0, extent - width));
    const auto begin = static_cast<std::int64_t>(std::clamp(start, 0.0, extent));
    const auto end = static_cast<std::int64_t>(std::clamp(start + std::trunc(width), 0.0, extent));
    float* data = values.span<float>().data();
    const std::int64_t columns = values.shape()[1];
    if (axis == 0) return std::fill(data + (begin * columns), data + (end * columns), level);
    for (std::int64_t row = 0; row < values.shape()[0]; ++row)
      std::fill(data + (row * columns) + begin, data + (row * columns) + end, level);
  }

  SpecAugmentOptions options_;
  std::size_t time_axis_;
};

class SpecAugment final : public Op {
 public:
  explicit SpecAugment(const SpecAugmentOptions& options) : options_(options) {
    require(std::min({options.n_time_masks, options.time_mask_param, options.n_freq_masks,
                      options.freq_mask_param}) >= 0 &&
                std::max(options.n_time_masks, options.n_freq_masks) <= kMostMasks,
            "the masks' widths must not be negative, and their numbers from 0 to {}", kMostMasks);
    require(options.p >= 0 && options.p <= 1, "p must be between 0 and 1, got {}", options.p);
  }

  bool is_random() const override { return true; }

  Feature output(const Feature& input) const override {
    time_axis_of(input);
    return elementwise(input, input.dtype);
  }

  void apply(const Tensor& input, Random random, Slot& output) const override {
    apply_by_step(*this, input, random, output);
  }

  StepPtr step(const OpSite& site) const override {
    return std::make_shared<SpecAugmentStep>(*this, site, options_, time_axis_of(site.input.value));
  }

 private:
  std::size_t time_axis_of(const Feature& input) const {
    require(input.dtype == DType::float32 && input.shape.rank() == 2,
            "it needs a float32 spectrogram with two axes, not {}", to_string(input));
    if (options_.time_axis) return array::checked_axis(*options_.time_axis, input.shape);
    if (!input.time_axis) fail<OptionError>("it is not known which axis is time: give time_axis");
    return *input.time_axis;
  }

  SpecAugmentOptions options_;
};

}  // namespace

OpDefinition spec_augment_op() {
  using O = SpecAugmentOptions;
  return {.name = "audio.spec_augment",
          .summary =
              "Covers random stretches of a spectrogram's time and frequency, as torchaudio does.",
          .options =
              {{"n_time_masks", &O::n_time_masks, 2, "The number of stretches of time."},
               {"time_mask_param", &O::time_mask_param, 100, "Each has fewer frames than this."},
               {"n_freq_masks", &O::n_freq_masks, 2, "The number of stretches of frequency."},
               {"freq_mask_param", &O::freq_mask_param, 27, "Each has fewer bands than this."},
               {"p", &O::p, 1.0, "The greatest share of its axis that one stretch may cover."},
               {"zero_masking", &O::zero_masking, false, "Covers with 0, and not with the mean."},
               {"time_axis", &O::time_axis, Value(),
                "The axis of the frames. It is needed only if no op before this one made them."}},
          .positional = 4,
          .factory = constructor<SpecAugment, O>()};
}

OpPtr spec_augment(const SpecAugmentOptions& options) {
  return spec_augment_op().create_from(options);
}

}  // namespace feedline::audio
