#include "formats/registry/claims.h"

#include <feedline/error.h>

namespace feedline {
namespace {

int score_of(const Format& format, const Probe& probe) {
  if (format.detect && format.detect(probe)) return claims::certain;
  try {
    return format.claim ? format.claim(probe) : claims::none;
  } catch (const DataError&) {
    return claims::none;  // Every format is shown every other's files.
  }
}

int score_of(const Format& format, const Options& given) {
  return format.claim_options ? format.claim_options(given) : claims::none;
}

template <class Evidence>
Claim highest(std::span<const Format> formats, const Evidence& evidence) {
  Claim best;
  for (const Format& format : formats) {
    if (const int score = score_of(format, evidence); score > best.score) best = {&format, score};
  }
  return best;
}

}  // namespace

Claim highest_claim(std::span<const Format> formats, const Probe& probe) {
  return highest(formats, probe);
}

Claim highest_claim(std::span<const Format> formats, const Options& given) {
  return highest(formats, given);
}

}  // namespace feedline
