#pragma once

#include <cstdint>
#include <span>
#include <vector>

// How audio is cut into the frames of a short-time transform.

namespace feedline::media {

/// Frame i is `length` samples from i * hop - lead on. The audio is mirrored at its ends.
struct FrameGrid {
  // These throw an OptionError if the sizes are out of range.
  static FrameGrid of_torch(int transform, int window, int hop, bool is_centered);
  static FrameGrid of_kaldi(int transform, int window, int hop, bool snips_edges);

  std::int64_t frames(std::int64_t samples) const;
  /// The samples that `count` frames from `first` on cover.
  std::vector<float> stretch(std::span<const float> samples, std::int64_t first,
                             std::int64_t count) const;

  int length;
  int hop;
  int lead;
  /// n samples have (n + surplus) / hop frames.
  int surplus;
  /// Whether the mirror repeats the outermost sample.
  bool repeats_edge = false;
};

/// Periodic, in the middle of `padded` weights.
std::vector<float> hann_window(int length, int padded);
/// Kaldi's.
std::vector<float> povey_window(int length);

}  // namespace feedline::media
