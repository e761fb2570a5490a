// FLAC, and what is made of the other codecs' results.

#include <feedline/audio.h>

#include "core/bytes.h"
#include "media/audio/flac/flac.h"
#include "support.h"

namespace feedline::fuzz {
namespace {

/// Whatever our decoder takes, it decodes as libsndfile does.
void compare_flac(std::string_view input) {
  if (!input.starts_with("fLaC")) return;
  const auto file = media::EncodedAudio::of(as_bytes(input));
  const auto reference = media::open_with_sndfile(file);
  if (!reference) return;
  const auto header = reference->header();
  const std::int64_t frames = std::min<std::int64_t>(header.frames.value_or(0), 5000);
  std::vector<float> ours(frames * header.channels);
  std::vector<float> theirs(ours.size());
  if (ours.empty() || !media::flac::decode(file, 0, ours)) return;
  check(reference->read(0, theirs) == frames && ours == theirs);
}

}  // namespace

std::vector<Way> ways() {
  return {
      compare_flac,
      through({audio::decode()}),
      through({audio::decode({.downmix = false, .offset = 0.02, .duration = 0.01})}),
      through({audio::decode({.sample_rate = 6000, .dtype = DType::int16})}),
  };
}

}  // namespace feedline::fuzz
