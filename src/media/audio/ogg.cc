#include <algorithm>

#include "core/error.h"
#include "media/audio/joined.h"
#include "media/audio/ogg_pages.h"
#include "media/audio/seek_table.h"

// libsndfile reads only the first link of a chain, and goes on after a lost page without a word. So
// it is given one link's valid pages at a time.

namespace feedline::media {
namespace {

constexpr std::int64_t kEndless = INT64_MAX;
constexpr double kOpusGranuleRate = 48000;
/// Vorbis needs the block before a sample, and Opus 80 ms.
constexpr std::int64_t kLeadGranules = 8192;

struct CountedRun {
  OggRun run;
  /// Of the link that it starts, unless that is the last.
  std::int64_t link_frames;
};

using Link = std::span<const CountedRun>;

std::vector<Link> links_of(const std::vector<CountedRun>& runs) {
  std::vector<Link> links;
  for (auto begin = runs.begin(); begin != runs.end();) {
    const auto end =
        std::find_if(begin + 1, runs.end(), [](const auto& one) { return one.run.starts_link; });
    links.emplace_back(begin, end);
    // After pages that are lost between two links, no position is known.
    begin = end != runs.end() && end->run.follows_loss ? runs.end() : end;
  }
  return links;
}

EncodedAudio pages_of(const EncodedAudio& file, Link link) {
  std::vector<ByteRange> ranges;
  for (const CountedRun& one : link) ranges.push_back(one.run.bytes);
  return file.spliced(std::move(ranges));
}

std::unique_ptr<AudioDecoder> open_link(const EncodedAudio& link) {
  auto decoder = open_with_sndfile(link);
  return decoder ? std::move(decoder) : open_with_ffmpeg(link);
}

std::vector<CountedRun> scan_chain(const EncodedAudio& file) {
  std::vector<CountedRun> runs;
  for (const OggRun& run : scan_ogg_pages(file)) runs.push_back({run, 0});
  const std::vector<Link> links = links_of(runs);
  for (std::size_t i = 0; i + 1 < links.size(); ++i)
    runs[links[i].data() - runs.data()].link_frames =
        count_frames(*open_link(pages_of(file, links[i])));
  return runs;
}

/// The link's frames that its lost pages take with them.
std::vector<LostFrames> losses_in(const EncodedAudio& pages, Link link) {
  const auto is_loss = [](const CountedRun& one) { return one.run.follows_loss; };
  if (std::ranges::none_of(link.subspan(1), is_loss)) return {};
  const auto decoder = open_with_sndfile(pages);
  const AudioDecoder::Header header = decoder ? decoder->header() : AudioDecoder::Header();
  const auto frames = static_cast<double>(header.frames.value_or(0));
  const bool is_opus = pages.peek(0, 64).find("OpusHead") != std::string::npos;
  // Granules need not start at 0, but the last one marks the last frame.
  const auto frame_at = [&](std::int64_t granule, std::int64_t margin) {
    const auto to_end =
        static_cast<double>(link.back().run.last_granule - granule) - static_cast<double>(margin);
    return static_cast<std::int64_t>(std::clamp(
        frames - (is_opus ? to_end * header.rate / kOpusGranuleRate : to_end), 0.0, 0x1p62));
  };
  std::vector<LostFrames> losses;
  for (std::size_t i = 1; i < link.size(); ++i) {
    if (!is_loss(link[i])) continue;
    const OggRun& before = link[i - 1].run;
    const std::int64_t resumes = link[i].run.seekable_granule;
    // Without the first page of samples, it is not known where they begin.
    const bool is_placed = header.frames && before.last_granule > 0;
    losses.push_back(
        {is_placed ? frame_at(before.last_granule, 0) : 0,
         is_placed && resumes != INT64_MAX ? frame_at(resumes, kLeadGranules) : kEndless,
         fmt::format("the file is damaged: it has a gap near byte {}", before.bytes.end)});
  }
  return losses;
}

}  // namespace

std::unique_ptr<AudioDecoder> open_ogg(const EncodedAudio& file) {
  const auto scan = [&] { return scan_chain(file); };
  const std::vector<CountedRun> runs =
      deserves_index(file) ? SeekTable<CountedRun>(file, "ogg 1", scan).all() : scan();
  if (runs.empty() || runs[0].run.follows_loss)
    fail<DataError>("its header is damaged or cut short");

  const std::vector<Link> links = links_of(runs);
  std::vector<EncodedAudio> pages;
  Recordings recordings{.open = {}};
  std::int64_t start = 0;
  for (const Link& link : links) {
    for (LostFrames& lost : losses_in(pages.emplace_back(pages_of(file, link)), link)) {
      recordings.lost.push_back({start + lost.begin,
                                 lost.end == kEndless ? kEndless : start + lost.end,
                                 std::move(lost.message)});
    }
    if (pages.size() < links.size()) recordings.lengths.push_back(link[0].link_frames);
    start += link[0].link_frames;
  }
  if (const CountedRun& last = links.back().back(); &last != &runs.back())
    recordings.damage_at_end =
        fmt::format("the file is damaged or cut short near byte {}", last.run.bytes.end);
  recordings.open = [pages = std::move(pages)](std::size_t number) {
    return open_link(pages[number]);
  };
  return join(std::move(recordings));
}

}  // namespace feedline::media
