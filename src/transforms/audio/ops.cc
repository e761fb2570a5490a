#include "transforms/audio/ops.h"

#include "core/error.h"
#include "media/audio/samples.h"
#include "media/audio/sound.h"

namespace feedline::audio {
namespace {

template <class T>
std::string show(const std::optional<T>& value) {
  return value ? fmt::format("{}", *value) : "None";
}

}  // namespace

Decode::Decode(const DecodeOptions& options) : options_(options) {
  media::decoded_feature(options);
}

std::string Decode::describe() const {
  return fmt::format(
      "audio.decode(sample_rate={}, downmix={}, dtype='{}', offset={}, duration={}, quality={})",
      show(options_.sample_rate), options_.downmix ? "True" : "False", to_string(options_.dtype),
      options_.offset, show(options_.duration), options_.quality);
}

Feature Decode::output(const Feature& input) const {
  require(input.dtype == DType::uint8 && input.shape.rank() == 1, "it needs a file's bytes, not {}",
          to_string(input));
  return media::decoded_feature(options_);
}

void Decode::apply(const Tensor& input, Random /*random*/, Slot& output) const {
  output.set(media::Sound(media::EncodedSound::of(input.bytes())).decode(options_));
}

Resample::Resample(const ResampleOptions& options) : options_(options) {
  media::check_rate("sample_rate", options.sample_rate);
  if (options.input_rate) media::check_rate("input_rate", *options.input_rate);
  media::check_quality(options.quality);
}

std::string Resample::describe() const {
  return fmt::format("audio.resample({}, input_rate={}, quality={})", options_.sample_rate,
                     show(options_.input_rate), options_.quality);
}

OpPtr Resample::settled_on(const Dataset& input) const {
  ResampleOptions settled = options_;
  if (const int rate = input.schema().at(0).value.sample_rate) settled.input_rate = rate;
  return resample(settled);
}

Feature Resample::output_at_any_rate(const Feature& input) const {
  require(media::is_sample_type(input.dtype) && input.shape.rank() >= 1 && input.shape.rank() <= 2,
          "it needs decoded sound in float32, int16 or int32, with time as the first axis, not {}",
          to_string(input));
  return {.dtype = input.dtype,
          .shape = input.shape.without_front().with_front(kVariable),
          .sample_rate = options_.sample_rate};
}

Feature Resample::output(const Feature& input) const {
  Feature result = output_at_any_rate(input);
  const std::int64_t from = options_.input_rate.value_or(0);
  require(from > 0,
          "the input's rate is not known: put it right after audio.decode(), or give input_rate");
  require(input.sample_rate == 0 || input.sample_rate == from, "the input's rate is {}",
          input.sample_rate);
  if (input.shape[0] != kVariable)
    result.shape[0] = media::resampled_frames(input.shape[0], from, options_.sample_rate);
  return result;
}

void Resample::apply(const Tensor& input, Random /*random*/, Slot& output) const {
  apply_at(options_.input_rate.value_or(0), input, output);
}

void Resample::apply_at(int input_rate, const Tensor& input, Slot& output) const {
  const Tensor floats = media::at_full_scale(input, DType::float32);
  Tensor result = media::at_full_scale(
      media::resample_sound(floats, input_rate, options_.sample_rate, options_.quality),
      input.dtype());
  output.set(std::move(result));
}

OpPtr decode(const DecodeOptions& options) { return std::make_shared<Decode>(options); }

OpPtr resample(const ResampleOptions& options) { return std::make_shared<Resample>(options); }

}  // namespace feedline::audio
