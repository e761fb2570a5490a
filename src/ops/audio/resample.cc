#include "ops/audio/resample.h"

#include <feedline/op_registry.h>

#include <cmath>

#include "core/error.h"
#include "core/features.h"
#include "media/audio/audio_file.h"
#include "media/audio/samples.h"
#include "ops/audio/op.h"

namespace feedline::audio {
namespace {

class Resample final : public AudioOp {
 public:
  explicit Resample(const ResampleOptions& options) : options_(options) {
    media::check_rate("sample_rate", options.sample_rate);
    if (options.input_rate) media::check_rate("input_rate", *options.input_rate);
    media::check_quality(options.quality);
  }

  const ResampleOptions& options() const { return options_; }
  bool reads_rate() const override { return !options_.input_rate; }

  Feature output(const Feature& input) const override {
    require(
        media::is_sample_type(input.dtype) && input.shape.rank() >= 1 && input.shape.rank() <= 2,
        "it needs decoded audio in float32, int16 or int32, with time as the first axis, not {}",
        to_string(input));
    require(options_.input_rate || has_rate(input),
            "the input's rate is not known: put it after audio.decode(), or give input_rate");
    require(options_.input_rate || input.changed_by.empty(),
            "after {}, the first axis is no longer time at a known rate: resample first",
            input.changed_by);
    const int known = input.changed_by.empty() ? input.sample_rate : 0;
    const int from = options_.input_rate.value_or(known);
    require(known == 0 || known == from, "the input's rate is {}", known);

    Feature result = elementwise(input, input.dtype);
    result.shape[0] = from == 0 || input.shape[0] == kVariable
                          ? kVariable
                          : media::resampled_frames(input.shape[0], from, options_.sample_rate);
    result.sample_rate = options_.sample_rate;
    result.changed_by.clear();
    return result;
  }

  double apply_at(const Tensor& input, double rate, Slot& output) const override {
    const double from = options_.input_rate ? *options_.input_rate : rate;
    if (from < 1 || from > media::kHighestRate || from != std::floor(from))
      fail<DataError>("its sample_rate is {}", from);
    const Tensor floats = media::at_full_scale(input, DType::float32);
    output.set(media::at_full_scale(media::resample_audio(floats, static_cast<int>(from),
                                                          options_.sample_rate, options_.quality),
                                    input.dtype()));
    return options_.sample_rate;
  }

 private:
  ResampleOptions options_;
};

}  // namespace

const ResampleOptions* resample_options(const Op& op) {
  const auto* resampling = dynamic_cast<const Resample*>(&op);
  return resampling != nullptr ? &resampling->options() : nullptr;
}

OpDefinition resample_op() {
  using O = ResampleOptions;
  return {
      .name = "audio.resample",
      .summary = "Changes the rate: n samples become ceil(n * sample_rate / input_rate).",
      .options =
          {{"sample_rate", &O::sample_rate, kRequired,
            "The new rate, in hertz. A field `sample_rate` is brought up to date."},
           {"input_rate", &O::input_rate, Value(),
            "The old rate. It is needed only if neither the schema, a `decode` just before, nor "
            "a field `sample_rate` tells it."},
           {"quality", &O::quality, 50,
            "The quality of resampling, from 0 to 100. Below 25 is soxr's low quality, below 50 "
            "medium, below 75 high, and the rest very high."}},
      .positional = 1,
      .factory = constructor<Resample, O>()};
}

OpPtr resample(const ResampleOptions& options) { return resample_op().create_from(options); }

}  // namespace feedline::audio
