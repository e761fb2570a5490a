#pragma once

#include <feedline/audio.h>
#include <feedline/random.h>
#include <feedline/shape.h>

#include "media/audio/short_time.h"
#include "media/audio/spectrum.h"
#include "media/image/taps.h"

namespace feedline::media {

/// Log-mel features of one style, at one rate. Thread-safe.
class LogMel {
 public:
  /// Throws an OptionError if the options do not fit each other or the rate.
  LogMel(const audio::LogMelOptions& options, int rate);

  const FrameGrid& grid() const { return grid_; }
  std::size_t time_axis() const { return is(Style::kaldi) ? 0 : 1; }
  Shape shape(std::int64_t samples) const;
  void compute(std::span<const float> samples, Random random, float* out) const;

 private:
  using Style = audio::LogMelOptions::Style;

  bool is(Style style) const { return options_.style == style; }
  int transform_size() const;
  FrameGrid make_grid(int rate) const;
  Taps make_filters(int rate) const;
  /// The frames from which on all are silent.
  std::int64_t first_silent_frame(std::span<const float> samples) const;
  /// Kaldi changes each frame on its own, so they come one after another.
  std::vector<float> kaldi_frames(std::span<const float> stretch, std::int64_t count,
                                  Random& random) const;

  audio::LogMelOptions options_;
  int window_;
  FrameGrid grid_;
  Spectrum spectrum_;
  Taps filters_;
};

}  // namespace feedline::media
