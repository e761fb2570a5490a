#include "formats/video/sampler.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"

namespace feedline {
namespace {

using media::Video;

constexpr double kHighestFps = 1e6;
constexpr double kMostFrames = 0x1p36;
constexpr std::int64_t kMostClipsPerVideo = 1 << 20;

/// When a frame begins. Beyond the video's end, frames go on at the pace of its last.
double time_of(const Video& video, std::int64_t frame) {
  const media::IndexFooter& facts = video.facts();
  if (frame < facts.frames) return video.frame(frame).seconds;
  const double gap = facts.end_seconds - video.frame(facts.frames - 1).seconds;
  return facts.end_seconds + (static_cast<double>(frame - facts.frames) * gap);
}

/// The first frame that begins after `seconds`, looking at most two past the video's end.
std::int64_t first_after(const Video& video, double seconds) {
  std::int64_t low = 0;
  for (std::int64_t high = video.facts().frames + 2; low < high;) {
    const std::int64_t middle = (low + high) / 2;
    if (time_of(video, middle) <= seconds) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

std::int64_t round_down(const Video& video, double seconds) {
  return first_after(video, seconds + video.facts().tolerance) - 1;
}

std::int64_t round_up(const Video& video, double seconds) {
  return first_after(video, seconds - video.facts().tolerance);
}

}  // namespace

Stretch Excerpt::in(const Video& video, Unit unit) const {
  const std::int64_t count = video.facts().frames;
  const double first = time_of(video, 0);
  const double last = time_of(video, count);
  const auto frame_at = [&](double place, bool from_end, bool up) {
    if (unit == Unit::frames)
      return static_cast<std::int64_t>(std::clamp(place, -kMostFrames, kMostFrames)) +
             (from_end ? count : 0);
    return (up ? round_up : round_down)(video, place + (from_end ? last : first));
  };
  const bool outward = unit == Unit::seconds_outward;
  Stretch stretch{start == 0 ? 0 : frame_at(start, start < 0, !outward),
                  end == 0 ? count : frame_at(end, end < 0, outward)};
  // An end within a frame of the video's must not round past it.
  if (outward && frame_at(end, end <= 0, false) == count) stretch.end = count;
  if (stretch.begin < 0 || stretch.begin > stretch.end || stretch.end > count) {
    if (!video.damage().empty()) fail<DataError>("{}", video.damage());
    fail<DataError>("{} {:g} to {:g} are no part of its {} frames in {:g} seconds",
                    unit == Unit::frames ? "frames" : "seconds", start, end, count, last - first);
  }
  return stretch;
}

void ClipSampler::check() const {
  require(clips_per_video >= 1 && clips_per_video <= kMostClipsPerVideo,
          "clips_per_video must be between 1 and {}, got {}", kMostClipsPerVideo, clips_per_video);
  const double rate = fps.value_or(1);
  require(rate > 0 && rate <= kHighestFps, "fps must be above 0 and at most {:g}, got {}",
          kHighestFps, rate);
}

std::int64_t ClipSampler::length(const Video& video, Stretch stretch) const {
  if (!fps || stretch.begin == stretch.end) return stretch.end - stretch.begin;
  const double seconds = time_of(video, stretch.end) - time_of(video, stretch.begin);
  const double count = std::ceil((seconds - (2 * video.facts().tolerance)) * *fps);
  if (count > kMostFrames) fail<DataError>("its time stamps span {:g} seconds", seconds);
  return std::max<std::int64_t>(1, static_cast<std::int64_t>(count));
}

std::vector<std::int64_t> ClipSampler::frames(const Video& video, Stretch stretch,
                                              std::int64_t clip, Random random) const {
  const std::int64_t count = length(video, stretch);
  if (count == 0) fail<DataError>("its start and end hold no whole frame");
  const std::int64_t room = std::max<std::int64_t>(0, count - grid.span());
  std::int64_t start = grid.frame(clip, 0);
  if (mode == video::Clips::random) start = random.below(room + 1);
  if (mode == video::Clips::uniform)
    start = clips_per_video == 1 ? room / 2 : room * clip / (clips_per_video - 1);

  const double origin = time_of(video, stretch.begin);
  const auto frame_at = [&](std::int64_t place) {
    if (!fps) return stretch.begin + place;
    return std::min(round_down(video, origin + (static_cast<double>(place) / *fps)),
                    stretch.end - 1);
  };
  std::vector<std::int64_t> frames(grid.length, pad ? media::kNoFrame : stretch.end - 1);
  for (std::int64_t i = 0; i < grid.length && start + grid.frame(0, i) < count; ++i)
    frames[i] = frame_at(start + grid.frame(0, i));
  return frames;
}

std::optional<double> ClipSampler::fixed_seconds() const {
  if (!fps) return std::nullopt;
  return static_cast<double>(grid.length * grid.stride) / *fps;
}

double ClipSampler::seconds(const Video& video, Stretch stretch,
                            std::span<const std::int64_t> frames) const {
  const std::int64_t end = std::min(frames[0] + (grid.length * grid.stride), stretch.end);
  return fixed_seconds().value_or(time_of(video, end) - time_of(video, frames[0]));
}

}  // namespace feedline
