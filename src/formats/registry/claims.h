#pragma once

#include <feedline/format.h>

#include <span>

namespace feedline {

struct Claim {
  /// Null if no format has made a claim.
  const Format* format = nullptr;
  int score = claims::none;
};

// The highest claim among `formats`, and of equal ones the first. The result points into them.

Claim highest_claim(std::span<const Format> formats, const Probe& probe);
Claim highest_claim(std::span<const Format> formats, const Options& given);

}  // namespace feedline
