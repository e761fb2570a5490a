#include <feedline/audio.h>
#include <feedline/op_registry.h>

#include "core/error.h"
#include "media/audio/audio_file.h"
#include "media/audio/samples.h"
#include "ops/audio/op.h"
#include "ops/audio/resample.h"
#include "ops/audio/sample_rate.h"

namespace feedline::audio {
namespace {

class Decode final : public AudioOp {
 public:
  explicit Decode(const DecodeOptions& options) : options_(options) {
    media::decoded_feature(options);
  }

  bool reads_rate() const override { return false; }

  OpPtr fused_with(const Op& next) const override {
    const ResampleOptions* resampling = resample_options(next);
    if (resampling == nullptr || resampling->input_rate || options_.sample_rate) return nullptr;
    DecodeOptions both = options_;
    both.sample_rate = resampling->sample_rate;
    both.quality = resampling->quality;
    return decode(both);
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

}  // namespace

OpDefinition decode_op() {
  using O = DecodeOptions;
  return {
      .name = "audio.decode",
      .summary =
          "Decodes WAV, FLAC, Ogg, Opus, MP3, SPHERE and more, and with FFmpeg a video's audio.",
      .options =
          {{"sample_rate", &O::sample_rate, Value(),
            "Resamples to this rate, in hertz. Without it, each file keeps its own."},
           {"downmix", &O::downmix, true,
            "Takes the mean of the channels, and leaves out their axis."},
           {"dtype", &O::dtype, "float32",
            "\"float32\" from -1 to 1, or \"int16\" or \"int32\" at the type's full scale."},
           {"offset", &O::offset, 0, "Where the part to decode starts, in seconds."},
           {"duration", &O::duration, Value(),
            "The length of that part in seconds. It is cut at the file's end."},
           {"quality", &O::quality, 50,
            "The quality of resampling, from 0 to 100. Below 25 is soxr's low quality, below 50 "
            "medium, below 75 high, and the rest very high."}},
      .positional = 1,
      .factory = constructor<Decode, O>()};
}

OpPtr decode(const DecodeOptions& options) { return decode_op().create_from(options); }

}  // namespace feedline::audio
