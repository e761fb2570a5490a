#pragma once

#include <feedline/dtype.h>
#include <feedline/export.h>
#include <feedline/op.h>

#include <optional>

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

}  // namespace feedline::audio
