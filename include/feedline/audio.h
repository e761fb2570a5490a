#pragma once

#include <feedline/dtype.h>
#include <feedline/export.h>
#include <feedline/op.h>

#include <optional>

/// Audio ops. A sound is (samples), or (samples, channels). Rates are in hertz.
namespace feedline::audio {

struct DecodeOptions {
  /// Resamples to this rate. Without it, each file keeps its own.
  std::optional<int> sample_rate{};
  /// Takes the mean of the channels, and leaves out their axis.
  bool downmix = true;
  /// float32 from -1 to 1, or int16 or int32 at the type's full scale.
  DType dtype = DType::float32;
  /// The stretch to decode, in seconds. It is cut at the file's end.
  double offset = 0;
  std::optional<double> duration{};
  /// As for `resample`.
  double quality = 50;
};
/// WAV, FLAC, Ogg, Opus, MP3, SPHERE and more, found by content; with FFmpeg also a video's sound.
FEEDLINE_API OpPtr decode(const DecodeOptions& options = {});

struct ResampleOptions {
  int sample_rate = 0;
  /// Needed only if neither the schema, a `decode` just before, nor a field `sample_rate` tells it.
  std::optional<int> input_rate{};
  /// From 0 to 100. Below 25 is soxr's low quality, below 50 medium, below 75 high, then very high.
  double quality = 50;
};
/// n samples become ceil(n * sample_rate / input_rate). A field `sample_rate` is brought up to
/// date.
FEEDLINE_API OpPtr resample(const ResampleOptions& options);

}  // namespace feedline::audio
