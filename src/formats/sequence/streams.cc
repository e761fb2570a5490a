#include "formats/sequence/streams.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>

#include "formats/sequence/frame_name.h"
#include "storage/path.h"

namespace feedline {
namespace {

/// A step of more than this many usual ones is a gap. A few dropped frames are none.
constexpr int kLongestStep = 4;

struct Frame {
  std::vector<FrameName::Number> numbers;
  std::string order;
  std::int64_t position;
};

using Frames = std::vector<Frame>;

/// `counter` is the place of the frame's number among those in a name.
Stream stream_of(Frames frames, std::optional<std::size_t> counter = std::nullopt) {
  const auto number = [&](const Frame& frame) {
    return counter ? frame.numbers[*counter].value : 0;
  };
  std::ranges::sort(frames, {}, [&](const Frame& frame) {
    return std::tuple(number(frame), std::string_view(frame.order), frame.position);
  });
  const auto step_to = [&](std::size_t i) { return number(frames[i]) - number(frames[i - 1]); };
  std::vector<long double> steps;
  for (std::size_t i = 1; i < frames.size(); ++i) {
    if (step_to(i) > 0) steps.push_back(step_to(i));
  }
  std::ranges::sort(steps);
  const long double usual = steps.empty() ? 0 : steps[(steps.size() - 1) / 2];

  Stream stream;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    if (i > 0 && step_to(i) > kLongestStep * usual)
      stream.run_ends.push_back(std::ssize(stream.files));
    stream.files.push_back(frames[i].position);
  }
  stream.run_ends.push_back(std::ssize(frames));
  return stream;
}

/// The places of the numbers that differ between the names.
std::vector<std::size_t> varying_numbers(const Frames& frames) {
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < frames[0].numbers.size(); ++place) {
    const auto differs = [&](const Frame& frame) {
      return frame.numbers[place].value != frames[0].numbers[place].value;
    };
    if (std::ranges::any_of(frames, differs)) places.push_back(place);
  }
  return places;
}

/// The last number that varies and is not a video's or a camera's.
std::size_t find_counter(const Frame& frame, const std::vector<std::size_t>& varying) {
  const auto found = std::find_if(varying.rbegin(), varying.rend(), [&](std::size_t place) {
    return !frame.numbers[place].names_source;
  });
  if (found != varying.rend()) return *found;
  // In video1_000 and video2_000, each video has only its first frame.
  const FrameName::Number& last = frame.numbers.back();
  return !last.names_source && last.value <= 1 ? frame.numbers.size() - 1 : varying.back();
}

/// For files whose names differ only in their numbers.
void add_streams(Frames frames, std::vector<Stream>& streams) {
  const std::vector<std::size_t> varying = varying_numbers(frames);
  if (varying.empty()) return streams.push_back(stream_of(std::move(frames)));
  const std::size_t counter = find_counter(frames[0], varying);
  std::map<std::vector<long double>, Frames> videos;
  for (const Frame& frame : frames) {
    std::vector<long double> others;
    for (const std::size_t place : varying) {
      if (place != counter) others.push_back(frame.numbers[place].value);
    }
    videos[others].push_back(frame);
  }
  // Two numbers that move together, as a count and a time do, both belong to the frame.
  const bool move_together = varying.size() > 1 && 3 * videos.size() > 2 * frames.size() &&
                             !frames[0].numbers[varying[0]].names_source;
  if (move_together) return streams.push_back(stream_of(std::move(frames), varying[0]));
  for (auto& [numbers, video] : videos) streams.push_back(stream_of(std::move(video), counter));
}

std::vector<std::vector<std::int64_t>> positions_by_folder(const FileNames& names) {
  // A glob may leave a folder and come back to it.
  std::vector<std::vector<std::int64_t>> folders;
  std::map<std::string, std::size_t> folder_numbers;
  for (std::int64_t position = 0; position < names.size(); ++position) {
    const auto [entry, is_new] =
        folder_numbers.emplace(storage::folder_of(names[position]), folders.size());
    if (is_new) folders.emplace_back();
    folders[entry->second].push_back(position);
  }
  return folders;
}

}  // namespace

std::vector<Stream> find_streams(const FileNames& names, StreamRule rule) {
  std::vector<Stream> streams;
  for (std::vector<std::int64_t>& folder : positions_by_folder(names)) {
    std::map<std::string, Frames> patterns;
    for (const std::int64_t position : std::exchange(folder, {})) {
      const std::string path = names[position];
      const std::string_view stem = storage::without_extension(storage::base_name(path));
      FrameName name(stem);
      patterns[name.pattern].push_back({std::move(name.numbers), natural_order(stem), position});
    }
    Frames others;
    for (auto& [pattern, frames] : patterns) {
      if (rule == StreamRule::folders || frames.size() == 1) {
        std::ranges::move(frames, std::back_inserter(others));
      } else {
        add_streams(std::move(frames), streams);
      }
    }
    if (!others.empty()) streams.push_back(stream_of(std::move(others)));
  }
  return streams;
}

}  // namespace feedline
