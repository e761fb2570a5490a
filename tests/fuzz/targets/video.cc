// The index of a video, and the playback and conversion of what FFmpeg makes of it.

#include <feedline/audio.h>
#include <feedline/image.h>
#include <feedline/video.h>

#include "support.h"

std::vector<feedline::fuzz::Way> feedline::fuzz::ways() {
  return {
      through({video::decode({.sequence_length = 3, .clips = video::Clips::uniform})}),
      through({video::decode({.sequence_length = 2, .stride = 2, .fps = 10}),
               image::random_resized_crop({.size = 5})}),
      through({audio::decode()}),
  };
}
