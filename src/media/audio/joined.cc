#include "media/audio/joined.h"

#include <algorithm>
#include <numeric>

#include "core/error.h"

namespace feedline::media {
namespace {

class JoinedRecordings final : public AudioDecoder {
 public:
  explicit JoinedRecordings(Recordings recordings)
      : recordings_(std::move(recordings)),
        current_(recordings_.open(0)),
        header_(current_->header()) {
    std::partial_sum(recordings_.lengths.begin(), recordings_.lengths.end(),
                     std::back_inserter(ends_));
    header_.frames.reset();
  }

  Header header() const override { return header_; }

  std::int64_t read(std::int64_t first, std::span<float> out) override {
    const std::int64_t wanted = std::ssize(out) / header_.channels;
    for (const LostFrames& lost : recordings_.lost) {
      if (first < lost.end && first + wanted > lost.begin) fail<DataError>("{}", lost.message);
    }
    std::int64_t done = 0;
    while (done < wanted) {
      const std::int64_t position = first + done;
      const std::size_t number = std::ranges::upper_bound(ends_, position) - ends_.begin();
      const bool is_last = number == ends_.size();
      const std::int64_t count =
          is_last ? wanted - done : std::min(wanted - done, ends_[number] - position);
      const std::int64_t got = read_from(
          number, position, out.subspan(done * header_.channels, count * header_.channels));
      done += got;
      if (got == count) continue;
      if (!is_last) fail<DataError>("the file is damaged near sample {}", first + done);
      if (!recordings_.damage_at_end.empty()) fail<DataError>("{}", recordings_.damage_at_end);
      break;
    }
    return done;
  }

 private:
  std::int64_t read_from(std::size_t number, std::int64_t position, std::span<float> out) {
    const std::int64_t start = number == 0 ? 0 : ends_[number - 1];
    if (number != current_number_) current_ = recordings_.open(number);
    current_number_ = number;
    const Header own = current_->header();
    if (own.rate != header_.rate || own.channels != header_.channels) {
      fail<DataError>(
          "it joins recordings, and changes from {} channels at {} Hz to {} at {} Hz at sample {}",
          header_.channels, header_.rate, own.channels, own.rate, start);
    }
    const std::int64_t first = position - start;
    if (!own.frames) return current_->read(first, out);
    const std::int64_t count =
        std::clamp<std::int64_t>(*own.frames - first, 0, std::ssize(out) / own.channels);
    if (count > 0 && current_->read(first, out.first(count * own.channels)) < count)
      fail<DataError>("the file is damaged near sample {}", position);
    return count;
  }

  Recordings recordings_;
  std::vector<std::int64_t> ends_;
  std::unique_ptr<AudioDecoder> current_;
  std::size_t current_number_ = 0;
  Header header_;
};

}  // namespace

std::unique_ptr<AudioDecoder> join(Recordings recordings) {
  if (recordings.lengths.empty() && recordings.lost.empty() && recordings.damage_at_end.empty())
    return recordings.open(0);
  return std::make_unique<JoinedRecordings>(std::move(recordings));
}

std::int64_t count_frames(AudioDecoder& decoder) {
  constexpr std::int64_t kPieceFrames = 1 << 14;
  const AudioDecoder::Header header = decoder.header();
  if (header.frames) return *header.frames;
  std::vector<float> scratch(kPieceFrames * header.channels);
  std::int64_t frames = 0;
  for (std::int64_t count = kPieceFrames; count == kPieceFrames; frames += count)
    count = decoder.read(frames, scratch);
  return frames;
}

}  // namespace feedline::media
