#include <feedline/audio.h>

#include <cmath>

#include "core/error.h"
#include "core/features.h"
#include "media/audio/audio_file.h"
#include "media/audio/samples.h"
#include "ops/audio/op.h"
#include "ops/audio/sample_rate.h"

namespace feedline::audio {
namespace {

template <class T>
std::string show(const std::optional<T>& value) {
  return value ? fmt::format("{}", *value) : "None";
}

class Decode final : public AudioOp {
 public:
  explicit Decode(const DecodeOptions& options) : options_(options) {
    media::decoded_feature(options);
  }

  bool reads_rate() const override { return false; }
  OpPtr fused_with(const Op& next) const override;

  std::string describe() const override {
    return fmt::format(
        "audio.decode(sample_rate={}, downmix={}, dtype='{}', offset={}, duration={}, quality={})",
        show(options_.sample_rate), options_.downmix ? "True" : "False", to_string(options_.dtype),
        options_.offset, show(options_.duration), options_.quality);
  }

  Feature output(const Feature& input) const override {
    require(input.dtype == DType::uint8 && input.shape.rank() == 1,
            "it needs a file's bytes, not {}", to_string(input));
    Feature result = media::decoded_feature(options_);
    if (!options_.sample_rate) result.rate_field = kRateField;
    return result;
  }

  double apply_at(const Tensor& input, double /*rate*/, Slot& output) const override {
    media::AudioFile file(media::EncodedAudio::of(input.bytes()));
    output.set(file.decode(options_));
    return options_.sample_rate.value_or(file.rate());
  }

 private:
  DecodeOptions options_;
};

class Resample final : public AudioOp {
 public:
  explicit Resample(const ResampleOptions& options) : options_(options) {
    media::check_rate("sample_rate", options.sample_rate);
    if (options.input_rate) media::check_rate("input_rate", *options.input_rate);
    media::check_quality(options.quality);
  }

  const ResampleOptions& options() const { return options_; }
  bool reads_rate() const override { return !options_.input_rate; }

  std::string describe() const override {
    return fmt::format("audio.resample({}, input_rate={}, quality={})", options_.sample_rate,
                       show(options_.input_rate), options_.quality);
  }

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

OpPtr Decode::fused_with(const Op& next) const {
  const auto* resampling = dynamic_cast<const Resample*>(&next);
  if (resampling == nullptr || resampling->options().input_rate || options_.sample_rate)
    return nullptr;
  DecodeOptions both = options_;
  both.sample_rate = resampling->options().sample_rate;
  both.quality = resampling->options().quality;
  return decode(both);
}

}  // namespace

OpPtr decode(const DecodeOptions& options) { return std::make_shared<Decode>(options); }

OpPtr resample(const ResampleOptions& options) { return std::make_shared<Resample>(options); }

}  // namespace feedline::audio
