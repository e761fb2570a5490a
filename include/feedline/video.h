#pragma once

#include <feedline/export.h>
#include <feedline/op.h>

#include <cstdint>
#include <optional>

/// Video ops.
///
/// `decode` returns a new op for `Dataset::map`, or throws an OptionError if an option is out of
/// range. An op is immutable, and any number of datasets and threads may share it. `map` throws an
/// OptionError if the op cannot take the field.
namespace feedline::video {

/// Where in a video its clips lie: one after another from the start, anywhere, or evenly spread.
enum class Clips : std::uint8_t { all, random, uniform };

struct DecodeOptions {
  /// The number of frames in the clip. Without it, the clip runs to the video's end.
  std::optional<std::int64_t> sequence_length{};
  /// The distance between the clip's frames.
  std::int64_t stride = 1;
  /// The op gives one clip, so `all` takes the first and `uniform` the middle one. `random` and
  /// `uniform` need a `sequence_length`.
  Clips clips = Clips::all;
  /// Drops or repeats frames to reach this rate, before `stride` applies.
  std::optional<double> fps{};
  /// If the video is too short, fills the clip with black instead of the last frame.
  bool pad_sequences = false;
  /// Turns the frames as a player does.
  bool rotate = true;
  /// The stream to decode, among all of the file's, from 0. By default, the best video stream.
  std::optional<int> stream{};
};
/// Decodes a clip, as uint8 RGB in THWC, from the bytes of a video file. Image ops that follow crop
/// and resize it before its colours are converted. It needs the FFmpeg module. A damaged file is a
/// DataError.
FEEDLINE_API OpPtr decode(const DecodeOptions& options = {});

}  // namespace feedline::video
