#pragma once

#include <feedline/export.h>
#include <feedline/op.h>

#include <cstdint>
#include <optional>

namespace feedline::video {

/// Where in a video its clips lie: one after another from the start, anywhere, or evenly spread.
enum class Clips : std::uint8_t { all, random, uniform };

struct DecodeOptions {
  /// Without it, the clip runs to the video's end.
  std::optional<std::int64_t> sequence_length{};
  std::int64_t stride = 1;
  /// There is one clip, so `all` takes the first and `uniform` the middle one.
  Clips clips = Clips::all;
  /// Drops or repeats frames to reach this rate, before `stride` applies.
  std::optional<double> fps{};
  /// Fills a clip that the video is too short for with black, and not with its last frame.
  bool pad_sequences = false;
  /// Turns the frames as a player does.
  bool rotate = true;
  /// Counts all of the file's streams from 0. By default, the best video stream.
  std::optional<int> stream{};
};
/// A clip, as uint8 RGB in THWC, from the bytes of a video file. Image ops that follow crop and
/// resize it before its colours are converted.
FEEDLINE_API OpPtr decode(const DecodeOptions& options = {});

}  // namespace feedline::video
