#include "formats/video/reader.h"

#include <feedline/config.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <unordered_map>

#include "containers/files/reader.h"
#include "core/error.h"
#include "core/parallel.h"
#include "core/row.h"
#include "core/schema.h"
#include "media/audio/soundtrack.h"
#include "media/image/plan.h"

namespace feedline {
namespace {

using media::Video;

enum Field : std::uint8_t { kFrames, kLabel, kFrameNumbers, kTimestamps, kAudio, kSampleRate };

/// For each file, the first that has its path: a list may name many excerpts of one video.
std::vector<std::int64_t> find_first_mentions(const Reader& files) {
  std::unordered_map<std::uint64_t, std::int64_t> seen;
  std::vector<std::int64_t> first(files.size());
  for (std::int64_t file = 0; file < files.size(); ++file) {
    const std::string path = std::filesystem::path(files.source(file)).lexically_normal();
    first[file] = seen.try_emplace(Hash().add(path).value(), file).first->second;
  }
  return first;
}

/// A video that is bad has one sample for that, so that it can be skipped and reported like others.
class VideoReader final : public Reader {
 public:
  VideoReader(VideoCatalog catalog, VideoSettings settings)
      : excerpts_(std::move(catalog.excerpts)),
        fs_(catalog.files.file_system),
        files_(make_file_reader(std::move(catalog.files), "file")),
        settings_(std::move(settings)),
        metadata_(files_->metadata()),
        first_mentions_(find_first_mentions(*files_)) {
    media::ffmpeg::module();
    const media::Size size = index_videos();
    const std::int64_t length = sampler().grid.length;
    schema_ = {
        {"frames",
         {.shape = {length, size.height, size.width, 3},
          .layout = Layout::thwc,
          .device = settings_.clip.nvdec ? settings_.clip.nvdec->gpu()->device() : Device()}},
        {"label", files_->schema()["label"]},
        {"frame_numbers", {DType::int64, {length}}},
        {"timestamps", {DType::float64, {length}}}};
    if (settings_.has_audio) declare_audio();
  }

  std::int64_t size() const override {
    return counts_clips() ? ends_.back() : files_->size() * sampler().clips_per_video;
  }
  const Schema& schema() const override { return schema_; }
  std::string describe() const override {
    return settings_.clip.nvdec ? "video, decoded by NVDEC" : "video";
  }
  Metadata metadata() const override { return metadata_; }
  bool is_random() const override { return sampler().mode == video::Clips::random; }
  std::string name(std::int64_t index) const override { return files_->name(place(index).file); }

  std::int64_t group(std::int64_t index) const override {
    return first_mentions_[place(index).file];
  }

  std::string source(std::int64_t index) const override {
    const auto [file, clip, clips] = place(index);
    return files_->source(file) + (clips > 1 ? fmt::format(": clip {}", clip) : "");
  }

  std::uint64_t fingerprint() const override {
    return Hash().add(files_->fingerprint()).add(size()).value();
  }

  std::optional<std::uint64_t> content_hash() const override {
    Hash hash;
    hash.add(settings_.hash).add(std::as_bytes(std::span(excerpts_)));
    return hash.add(files_->content_hash().value_or(0)).value();
  }

  PendingType pending_type(std::size_t field) const override {
    return field == kFrames && settings_.clip.can_be_fused() ? &typeid(ImagePlan) : nullptr;
  }

  void read(std::int64_t index, const Context& context, Row row) const override {
    const Place at = place(index);
    RowBuilder label(2);
    label[1] = row[kLabel];
    files_->read(at.file, context, label.row());
    if (row[kFrames] == nullptr && !any_wanted(row.subspan(kFrameNumbers))) return;
    const storage::Source file(*fs_, files_->source(at.file));
    with_context([&] { return source(index); },
                 [&] { read_clip(Video(file, settings_.stream), at, context, row); });
  }

 private:
  struct Place {
    std::int64_t file;
    std::int64_t clip;
    std::int64_t clips;
  };
  struct Finding {
    std::int64_t samples = 1;
    /// None for a video that is bad from its start.
    std::optional<media::Size> size;
    bool is_short = false;
    std::int64_t frames = 0;
  };

  void declare_audio() {
    const std::optional<double> seconds = sampler().fixed_seconds();
    const int rate = settings_.sample_rate.value_or(0);
    const std::int64_t samples = seconds && rate > 0 ? std::llrint(*seconds * rate) : kVariable;
    schema_.append("audio", {.dtype = DType::float32,
                             .shape = {samples},
                             .sample_rate = rate,
                             .rate_field = "sample_rate"});
    schema_.append("sample_rate", {DType::int64, {}});
  }

  void read_audio(const Place& at, double start, double seconds, Row row) const {
    const std::unique_ptr<const File> file = fs_->open(files_->source(at.file));
    media::Soundtrack sound = media::read_soundtrack(media::EncodedAudio::of(*file), start, seconds,
                                                     settings_.sample_rate);
    if (Slot* audio = row[kAudio]) audio->set(std::move(sound.samples));
    if (Slot* rate = row[kSampleRate]) rate->set_scalar<std::int64_t>(sound.rate);
  }

  const ClipSampler& sampler() const { return settings_.sampler; }
  bool takes_all() const { return sampler().mode == video::Clips::all; }
  bool skips_short() const { return settings_.short_videos == ShortVideos::skip; }
  /// Whether a video's number of samples depends on its length.
  bool counts_clips() const { return takes_all() || skips_short(); }
  Excerpt excerpt(std::int64_t file) const {
    return excerpts_.empty() ? Excerpt() : excerpts_[file];
  }

  Place place(std::int64_t index) const {
    const std::int64_t each = sampler().clips_per_video;
    if (!counts_clips()) return {index / each, index % each, each};
    const std::int64_t file = std::ranges::upper_bound(ends_, index) - ends_.begin();
    const std::int64_t first = file == 0 ? 0 : ends_[file - 1];
    return {file, index - first, ends_[file] - first};
  }

  bool loses_frames(const Video& video, std::int64_t file) const {
    return !video.damage().empty() && excerpt(file).needs_end();
  }

  std::int64_t length(const Video& video, std::int64_t file) const {
    return sampler().length(video, excerpt(file).in(video, settings_.unit));
  }

  bool is_short(const Video& video, std::int64_t file) const {
    return !loses_frames(video, file) && length(video, file) < sampler().grid.span();
  }

  /// The clips that `all` finds before any damage.
  std::int64_t valid_clips(const Video& video, std::int64_t file) const {
    if (!video.damage().empty() && (excerpt(file).start < 0 || excerpt(file).end < 0)) return 0;
    if (loses_frames(video, file)) return sampler().grid.count(length(video, file));
    return std::max<std::int64_t>(1, sampler().grid.count(length(video, file), sampler().pad));
  }

  Finding examine(std::int64_t file) const {
    const std::string path = files_->source(file);
    const storage::Source source(*fs_, path);
    return with_context(path, [&] {
      const Video video(source, settings_.stream);
      const media::Size size = video.size(settings_.clip.rotate);
      const auto& framing = settings_.clip.framing;
      Finding finding{sampler().clips_per_video, framing ? framing(size).size() : size,
                      is_short(video, file), video.facts().frames};
      if (takes_all()) finding.samples = valid_clips(video, file) + int{loses_frames(video, file)};
      if (finding.is_short && skips_short()) finding.samples = 0;
      return finding;
    });
  }

  /// Indexes the videos that the length and the schema depend on, and returns the frames' size.
  media::Size index_videos() {
    if (!counts_clips() && settings_.size) return *settings_.size;
    std::vector<Finding> findings(
        counts_clips() ? files_->size() : std::min(files_->size(), SchemaInference::kSamples));
    Progress progress("Indexing videos", std::ssize(findings));
    parallel_runs(std::ssize(findings), usable_cpus(), progress, [&](auto begin, auto end) {
      for (auto file = begin; file < end; ++file) {
        try {
          findings[file] = examine(file);
        } catch (const DataError&) {
          findings[file] = {sampler().clips_per_video, std::nullopt};
        }
        progress.advance(1);
      }
    });
    const bool all_are_bad =
        std::ssize(findings) == files_->size() &&
        std::ranges::none_of(findings, [](const Finding& one) { return one.size.has_value(); });
    if (all_are_bad) examine(0);
    if (counts_clips()) count_clips(findings);
    return settings_.size ? *settings_.size : common_size(findings);
  }

  void count_clips(const std::vector<Finding>& findings) {
    Value::List too_short;
    for (std::int64_t file = 0; file < std::ssize(findings); ++file) {
      ends_.push_back((file == 0 ? 0 : ends_.back()) + findings[file].samples);
      frame_counts_.push_back(findings[file].frames);
      if (findings[file].is_short) too_short.emplace_back(files_->name(file));
    }
    if (ends_.back() == 0) {
      fail<DataError>(
          "{}{} has fewer than the {} frames that a clip spans: lower sequence_length or stride, "
          "or pass short='pad'",
          files_->source(0), findings.size() > 1 ? ", like all the others," : "",
          sampler().grid.span());
    }
    metadata_.set("too_short", std::move(too_short));
  }

  static media::Size common_size(const std::vector<Finding>& findings) {
    std::optional<media::Size> common;
    for (const Finding& finding : findings) {
      const std::optional<media::Size>& size = finding.size;
      if (!size) continue;
      if (!common) common = size;
      if (common->height != size->height) common->height = kVariable;
      if (common->width != size->width) common->width = kVariable;
    }
    return common.value_or(kVariable);
  }

  void read_clip(Video video, const Place& at, const Context& context, Row row) const {
    const bool is_beyond = takes_all() && at.clip >= valid_clips(video, at.file);
    if (loses_frames(video, at.file) && (is_beyond || !takes_all()))
      fail<DataError>("{}", video.damage());
    if (is_beyond || (counts_clips() && video.facts().frames != frame_counts_[at.file]))
      fail<IoError>("the file has changed since the dataset was opened");

    const Stretch stretch = excerpt(at.file).in(video, settings_.unit);
    std::vector<std::int64_t> frames =
        sampler().frames(video, stretch, at.clip, context.random().fork_named("clip"));
    if (any_wanted(row.subspan(kAudio)))
      read_audio(at, video.frame(frames[0]).seconds, sampler().seconds(video, stretch, frames),
                 row);
    if (Slot* numbers = row[kFrameNumbers]) numbers->set(Tensor::vector(frames));
    if (Slot* timestamps = row[kTimestamps]) {
      std::vector<double> seconds(frames.size(), -1);
      for (std::size_t i = 0; i < frames.size() && frames[i] != media::kNoFrame; ++i)
        seconds[i] = video.frame(frames[i]).seconds;
      timestamps->set(Tensor::vector(seconds));
    }
    if (row[kFrames] == nullptr) return;

    auto clip = std::make_shared<media::Clip>(std::move(video), std::move(frames), settings_.clip,
                                              context.gpu_stats);
    if (row[kFrames]->accepted_pending() == &typeid(ImagePlan) && settings_.clip.can_be_fused())
      return row[kFrames]->defer(std::make_shared<ImagePlan>(media::Clip::images(clip)));
    clip->write(*row[kFrames]);
  }

  std::vector<Excerpt> excerpts_;
  FileSystemPtr fs_;
  std::shared_ptr<const Reader> files_;
  VideoSettings settings_;
  Metadata metadata_;
  std::vector<std::int64_t> first_mentions_;
  /// If it counts clips: where each file's samples end, and its frames on opening.
  std::vector<std::int64_t> ends_;
  std::vector<std::int64_t> frame_counts_;
  Schema schema_;
};

}  // namespace

std::shared_ptr<const Reader> make_video_reader(VideoCatalog catalog, VideoSettings settings) {
  return std::make_shared<VideoReader>(std::move(catalog), std::move(settings));
}

}  // namespace feedline
