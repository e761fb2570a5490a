#include <feedline/audio.h>
#include <feedline/op_registry.h>

#include "core/error.h"
#include "media/audio/samples.h"
#include "media/audio/spectrum.h"
#include "ops/audio/waveform.h"

namespace feedline::audio {
namespace {

class Spectrogram final : public Op {
 public:
  explicit Spectrogram(const SpectrogramOptions& options)
      : window_(options.win_length.value_or(options.n_fft)),
        grid_(media::FrameGrid::of_torch(options.n_fft, window_,
                                         options.hop_length.value_or(window_ / 2), options.center)),
        spectrum_(options.n_fft, media::hann_window(window_, options.n_fft)),
        takes_root_(options.power == 1) {
    require(options.power == 1 || options.power == 2, "power must be 1 or 2, got {}",
            options.power);
  }

  Feature output(const Feature& input) const override {
    return spectrogram_of(input, grid_, spectrum_.bins(), 1, "spectrogram");
  }

  void apply(const Tensor& input, Random /*random*/, Slot& output) const override {
    const Tensor samples = media::at_full_scale(input, DType::float32);
    const std::int64_t frames = grid_.frames(input.shape()[0]);
    auto* out = reinterpret_cast<float*>(output.allocate({spectrum_.bins(), frames}).data());
    spectrum_.compute(grid_.stretch(samples.span<float>(), 0, frames), grid_.hop, frames,
                      takes_root_, out);
  }

 private:
  int window_;
  media::FrameGrid grid_;
  media::Spectrum spectrum_;
  bool takes_root_;
};

}  // namespace

OpDefinition spectrogram_op() {
  using O = SpectrogramOptions;
  return {.name = "audio.spectrogram",
          .summary = "Computes a spectrogram of (frequencies, frames), as torchaudio does.",
          .options = {{"n_fft", &O::n_fft, 400,
                       "The transform's size, which need not be a power of 2."},
                      {"win_length", &O::win_length, Value(),
                       "The length of the Hann window. By default, `n_fft`."},
                      {"hop_length", &O::hop_length, Value(),
                       "The distance between frames. By default, half of the window."},
                      {"power", &O::power, 2.0, "2 gives powers, and 1 magnitudes."},
                      {"center", &O::center, true,
                       "Centres each frame on its sample, and mirrors the audio at its ends."}},
          .positional = 3,
          .factory = constructor<Spectrogram, O>()};
}

OpPtr spectrogram(const SpectrogramOptions& options) {
  return spectrogram_op().create_from(options);
}

}  // namespace feedline::audio
