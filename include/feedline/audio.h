#pragma once

#include <feedline/dtype.h>
#include <feedline/export.h>
#include <feedline/op.h>

#include <cstdint>
#include <optional>
#include <vector>

/// Audio ops. Decoded audio has the shape (samples) or (samples, channels). Rates are in hertz.
///
/// Each function returns a new op for `Dataset::map`, or throws an OptionError if an option is out
/// of range. An op is immutable, and any number of datasets and threads may share it. `map` throws
/// an OptionError if the op cannot take the field.
namespace feedline::audio {

struct DecodeOptions {
  /// Resamples to this rate. Without it, each file keeps its own.
  std::optional<int> sample_rate{};
  /// Takes the mean of the channels, and leaves out their axis.
  bool downmix = true;
  /// float32 from -1 to 1, or int16 or int32 at the type's full scale.
  DType dtype = DType::float32;
  /// The part to decode, in seconds. It is cut at the file's end.
  double offset = 0;
  std::optional<double> duration{};
  /// As for `resample`.
  double quality = 50;
};
/// Decodes a file's bytes. The format is found by content: WAV, FLAC, Ogg, Opus, MP3, SPHERE and
/// more, and with FFmpeg also a video's audio. A damaged file is a DataError.
FEEDLINE_API OpPtr decode(const DecodeOptions& options = {});

struct ResampleOptions {
  /// The new rate.
  int sample_rate = 0;
  /// The old rate. It is needed only if neither the schema, a `decode` just before, nor a field
  /// `sample_rate` tells it.
  std::optional<int> input_rate{};
  /// From 0 to 100. Below 25 is soxr's low quality, below 50 medium, below 75 high, then very high.
  double quality = 50;
};
/// Changes the rate of float32, int16 or int32 audio, and keeps the type. n samples become ceil(n *
/// sample_rate / input_rate). A field `sample_rate` is brought up to date.
FEEDLINE_API OpPtr resample(const ResampleOptions& options);

/// Cuts audio to `samples`, or adds silence at its end.
FEEDLINE_API OpPtr pad_or_trim(std::int64_t samples);

/// Cuts `samples` out at a random place. Audio that is too short gets silence at its end.
FEEDLINE_API OpPtr random_crop(std::int64_t samples);

/// Plays audio faster by one of `factors`, which is drawn. n samples become ceil(n / factor), and
/// the rate stays.
FEEDLINE_API OpPtr speed_perturb(const std::vector<double>& factors);

struct SpectrogramOptions {
  int n_fft = 400;
  /// The length of the Hann window. By default, `n_fft`.
  std::optional<int> win_length{};
  /// By default, half of the window.
  std::optional<int> hop_length{};
  /// 2 gives powers, and 1 magnitudes.
  double power = 2;
  /// Centres each frame on its sample, and mirrors the audio at its ends.
  bool center = true;
};
/// Turns audio without channels into float32 (frequencies, frames), as torchaudio does.
FEEDLINE_API OpPtr spectrogram(const SpectrogramOptions& options = {});

/// What is left out has the style's default.
struct LogMelOptions {
  /// Whisper's features, Kaldi's fbank, or torchaudio's MelSpectrogram and AmplitudeToDB.
  enum class Style : std::uint8_t { whisper, kaldi, torchaudio };

  int n_mels = 80;
  Style style = Style::whisper;
  /// In samples.
  std::optional<int> n_fft{};
  std::optional<int> win_length{};
  std::optional<int> hop_length{};
  std::optional<double> f_min{};
  std::optional<double> f_max{};
  /// These three are for Kaldi. `scale` is the value of a full-scale sample, by default 32768.
  bool snip_edges = true;
  double dither = 0;
  std::optional<double> scale{};
  /// The input's rate. It is needed only if the schema does not tell it.
  std::optional<int> sample_rate{};
};
/// Turns audio without channels into float32 (mels, frames), or for Kaldi (frames, mels).
FEEDLINE_API OpPtr log_mel(const LogMelOptions& options = {});

struct SpecAugmentOptions {
  /// For each axis: how many stretches are covered, and a bound on the width of each.
  int n_time_masks = 2;
  int time_mask_param = 100;
  int n_freq_masks = 2;
  int freq_mask_param = 27;
  /// The greatest share of its axis that one stretch may cover.
  double p = 1;
  /// Covers with 0, and not with the mean.
  bool zero_masking = false;
  /// It is needed only if no op before this one made the frames.
  std::optional<int> time_axis{};
};
/// Covers random stretches of a spectrogram's time and frequency, as torchaudio does.
FEEDLINE_API OpPtr spec_augment(const SpecAugmentOptions& options = {});

}  // namespace feedline::audio
