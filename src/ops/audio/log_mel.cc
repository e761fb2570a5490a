#include "media/audio/log_mel.h"

#include <feedline/cuda.h>
#include <feedline/op_registry.h>

#include "core/error.h"
#include "core/features.h"
#include "media/audio/samples.h"
#include "ops/audio/waveform.h"
#include "ops/op_step.h"

namespace feedline::audio {
namespace {

/// Its filters depend on the rate, so they are made once the field is known.
class LogMelStep final : public OpStep {
 public:
  LogMelStep(const Op& op, const OpSite& site, media::LogMel features)
      : OpStep(op, site, {}), features_(std::move(features)) {}

  void run(Row in, Row out, Random random, const Call& /*call*/) const override {
    const Tensor samples = media::at_full_scale(cuda::to_host(in[0]->view()), DType::float32);
    const std::span<std::byte> memory = out[0]->allocate(features_.shape(samples.shape()[0]));
    features_.compute(samples.span<float>(), random, reinterpret_cast<float*>(memory.data()));
  }

 private:
  media::LogMel features_;
};

class LogMel final : public Op {
 public:
  explicit LogMel(const LogMelOptions& options) : options_(options) {
    if (options.sample_rate) media::check_rate("sample_rate", *options.sample_rate);
    require(options.style == LogMelOptions::Style::kaldi ||
                (options.snip_edges && options.dither == 0 && !options.scale),
            "snip_edges, dither and scale need style='kaldi'");
  }

  bool is_random() const override { return options_.dither != 0; }

  Feature output(const Feature& input) const override {
    require_mono(input);
    const media::LogMel features = features_for(input);
    return spectrogram_of(input, features.grid(), options_.n_mels, features.time_axis(), "log_mel");
  }

  void apply(const Tensor& input, Random random, Slot& output) const override {
    apply_by_step(*this, input, random, output);
  }

  StepPtr step(const OpSite& site) const override {
    return std::make_shared<LogMelStep>(*this, site, features_for(site.input.value));
  }

 private:
  media::LogMel features_for(const Feature& input) const {
    require(input.sample_rate > 0 || (options_.sample_rate && !has_rate(input)),
            "it needs one known rate: decode with sample_rate=, resample, or for a plain array "
            "give sample_rate");
    const int rate = options_.sample_rate.value_or(input.sample_rate);
    require(input.sample_rate == 0 || input.sample_rate == rate, "the input's rate is {}",
            input.sample_rate);
    return {options_, rate};
  }

  LogMelOptions options_;
};

}  // namespace

OpDefinition log_mel_op() {
  using O = LogMelOptions;
  return {
      .name = "audio.log_mel",
      .summary =
          "Computes log-mel features.\n\nWhisper's are (mels, frames), and need 16 kHz. Its "
          "models take 30 s, so put `pad_or_trim(480000)` before it. Kaldi's are (frames, "
          "mels). torchaudio's are (mels, frames), in decibels.",
      .options =
          {{"n_mels", &O::n_mels, 80, "The number of bands."},
           {"style", &O::style, "whisper",
            "Whose features: Whisper's, Kaldi's fbank, or torchaudio's MelSpectrogram and "
            "AmplitudeToDB.",
            choice<O::Style>({"whisper", "kaldi", "torchaudio"})},
           {"n_fft", &O::n_fft, Value(),
            "The transform's size. By default 400, or for Kaldi the power of 2 that holds the "
            "window."},
           {"win_length", &O::win_length, Value(),
            "The window's length in samples. By default `n_fft`, or for Kaldi 25 ms."},
           {"hop_length", &O::hop_length, Value(),
            "The distance between frames. By default 10 ms, or for torchaudio half of the window."},
           {"f_min", &O::f_min, Value(), "The lowest frequency. By default 0, or for Kaldi 20 Hz."},
           {"f_max", &O::f_max, Value(), "The highest frequency. By default, half of the rate."},
           {"snip_edges", &O::snip_edges, true,
            "For Kaldi: takes only frames that lie within the audio. Lhotse has False."},
           {"dither", &O::dither, 0.0,
            "For Kaldi: the deviation of noise that is added after `scale`."},
           {"scale", &O::scale, Value(),
            "For Kaldi: the value of a full-scale sample. By default 32768. Lhotse has 1."},
           {"sample_rate", &O::sample_rate, Value(),
            "The input's rate. It is needed only if the schema does not tell it."}},
      .positional = 2,
      .factory = constructor<LogMel, O>()};
}

OpPtr log_mel(const LogMelOptions& options) { return log_mel_op().create_from(options); }

}  // namespace feedline::audio
