#pragma once

#include "media/image/taps.h"

// Filters along the frequency axis of a spectrogram, for `filter_axis`.

namespace feedline::media {

struct MelOptions {
  int filters;
  double sample_rate;
  double lowest_hertz;
  double highest_hertz;
  /// Otherwise the scale is Slaney's.
  bool is_htk;
  /// Gives each triangle the same area.
  bool normalizes;
  /// Kaldi's triangles have straight sides on the mel scale, and others' in hertz.
  bool is_straight_in_mels = false;
};

/// Triangles over `bins` frequencies from 0 to half the sample rate, of which there are at least 2.
Taps mel_taps(int bins, const MelOptions& options);

/// The first `outputs` coefficients of a discrete cosine transform of `type` 1 to 4.
Taps cosine_taps(int length, int outputs, int type, bool is_orthonormal);

}  // namespace feedline::media
