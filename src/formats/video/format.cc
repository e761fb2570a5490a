#include <feedline/cuda.h>
#include <feedline/image.h>

#include <algorithm>

#include "containers/features.h"
#include "containers/files/filters.h"
#include "containers/layout/splits.h"
#include "core/choose.h"
#include "core/error.h"
#include "formats/registry/built_in.h"
#include "formats/video/reader.h"
#include "formats/video/resize.h"
#include "media/audio/samples.h"
#include "storage/path_guard.h"

namespace feedline {
namespace {

using Strings = std::vector<std::string>;

OptionTable video_options() {
  using enum OptionType;
  return {
      {"sequence_length", integer, 16, "The frames in a clip."},
      {"stride", integer, 1, "The distance between a clip's frames."},
      {"step", integer, {}, "The distance between clips' starts. By default they do not overlap."},
      {"clips", string, "all", "all, or clips_per_video of them: random, or uniform (spread)."},
      {"clips_per_video", integer, 1, "For random and uniform clips."},
      {"fps", number, {}, "Drops or repeats frames to reach this rate; stride counts in those."},
      {"short", string, "pad", "A video shorter than a clip: pad repeats its last frame; or skip."},
      {"pad_sequences", boolean, false, "Fills clips that run past a video's end with black."},
      {"rotate", boolean, true, "Turns the frames as a player does."},
      {"stream", integer, {}, "Counts all of a file's streams from 0. By default the best video."},
      {"file_root", path, {}, "The folder to scan, or the base of relative names."},
      {"file_list", path, {}, "A text file of lines 'name label [start [end]]'."},
      {"file_list_frame_num", boolean, false, "Start and end are frame numbers, not seconds."},
      {"file_list_include_preceding_frame", boolean, false, "Rounds seconds outward."},
      storage::trust_paths_option(),
      {"filenames", strings, {}, "The files' names, in place of scanning."},
      {"labels", json, {}, "A number or a vector for each of filenames. By default its position."},
      {"file_filters", strings, globs_of(MediaKind::video), "Globs on the names of scanned files."},
      {"dir_filters", strings, Value::List{}, "Globs on the names of class folders."},
      {"case_sensitive_filter", boolean, false, "Whether the filters tell A from a."},
      {"classes", json, {}, "Class names in label order, or a map from name to label."},
      {"image_type", string, "RGB", "RGB, or YCbCr as it is stored."},
      {"dtype", string, "uint8", "uint8 or float32."},
      {"normalized", boolean, false, "Floats run from 0 to 1, not to 255."},
      {"enable_frame_num", boolean, true, "Whether there is a field frame_numbers."},
      {"enable_timestamps", boolean, true, "Whether there is a field timestamps."},
      {"audio", boolean, false, "Give the fields audio and sample_rate: the sound of each clip."},
      {"sample_rate",
       integer,
       {},
       "Resamples that sound. With fps, all clips then have one length."},
      {"device", string, "cpu", "With cuda or cuda:N, NVDEC decodes, and frames stay on that GPU."},
      features_option(),
  };
}

ClipSampler sampler_of(const Options& options) {
  const ClipSampler sampler{
      ClipGrid::of(options),
      choose<video::Clips>("clips", options["clips"].string(), {"all", "random", "uniform"}),
      options["clips_per_video"].integer(),
      options["fps"].is_null() ? std::nullopt : std::optional(options["fps"].number()),
      options["pad_sequences"].boolean()};
  sampler.check();
  if (sampler.mode == video::Clips::all) {
    require(sampler.clips_per_video == 1, "clips_per_video needs clips='random' or 'uniform'");
  } else {
    require(options["step"].is_null() || options["step"].integer() == -1, "step needs clips='all'");
  }
  return sampler;
}

std::optional<media::Size> declared_size(const Options& options) {
  const Schema declared = declared_features(options);
  if (declared.empty()) return std::nullopt;
  const auto& [name, feature] = declared.at(0);
  const Shape& shape = feature.shape;
  require(declared.size() == 1 && name == "frames" && shape.rank() == 4 &&
              to_string(feature.dtype) == options["dtype"].string() &&
              shape.admits({options["sequence_length"].integer(), shape[1], shape[2], 3}) &&
              std::max(shape[1], shape[2]) <= INT32_MAX,
          "features may only declare the height and width of frames, as in {} ({}, None, None, 3)",
          options["dtype"].string(), options["sequence_length"].integer());
  return media::Size(static_cast<int>(shape[1]), static_cast<int>(shape[2]));
}

VideoSettings settings_of(const Options& options) {
  const ClipSampler sampler = sampler_of(options);
  std::optional<int> stream;
  if (!options["stream"].is_null()) {
    const std::int64_t chosen = options["stream"].integer();
    require(chosen >= 0 && chosen <= INT32_MAX, "there is no stream {}", chosen);
    stream = static_cast<int>(chosen);
  }
  std::optional<int> rate;
  if (const Value& given = options["sample_rate"]; !given.is_null()) {
    require(options["audio"].boolean(), "sample_rate needs audio=True");
    rate = static_cast<int>(std::clamp<std::int64_t>(given.integer(), 0, INT32_MAX));
    media::check_rate("sample_rate", *rate);
  }
  const Device device = parse_device(options["device"].string());
  using enum Excerpt::Unit;
  return {.sampler = sampler,
          .short_videos = short_videos(options),
          .unit = options["file_list_frame_num"].boolean()                 ? frames
                  : options["file_list_include_preceding_frame"].boolean() ? seconds_outward
                                                                           : seconds_inward,
          .stream = stream,
          .clip = {.rotate = options["rotate"].boolean(),
                   .keep_ycbcr = choose<int>("image_type", options["image_type"].string(),
                                             {"RGB", "YCbCr"}) == 1,
                   .runs_on = sampler.mode == video::Clips::all,
                   .nvdec = gpu::is_gpu(device) ? media::NvdecPool::of(device) : nullptr},
          .size = declared_size(options),
          .has_audio = options["audio"].boolean(),
          .sample_rate = rate,
          .hash = Hash().add(to_json(options)).value()};
}

std::shared_ptr<const Reader> make_clips(const OpenRequest& request, VideoSettings settings) {
  const Options& options = request.options;
  const bool as_floats = choose<int>("dtype", options["dtype"].string(), {"uint8", "float32"}) == 1;
  const bool normalized = options["normalized"].boolean();
  require(as_floats || !normalized, "normalized needs dtype='float32'");

  Dataset videos(make_video_reader(list_videos(request), std::move(settings)));
  Strings fields = {"frames", "label"};
  if (options["enable_frame_num"].boolean()) fields.emplace_back("frame_numbers");
  if (options["enable_timestamps"].boolean()) fields.emplace_back("timestamps");
  if (options["audio"].boolean()) fields.insert(fields.end(), {"audio", "sample_rate"});
  if (fields.size() < videos.schema().size()) videos = videos.select(fields);
  if (!as_floats) return videos.reader();
  const OpPtr to_floats =
      image::normalize({.std = {normalized ? 1 : 1.0 / 255}, .layout = Layout::hwc});
  return videos.map("frames", {to_floats}).reader();
}

std::shared_ptr<const Reader> open_videos(const OpenRequest& request) {
  return make_clips(request, settings_of(request.options));
}

std::shared_ptr<const Reader> open_resized_videos(const OpenRequest& request) {
  VideoSettings settings = settings_of(request.options);
  const ResizeRule rule(request.options);
  settings.clip.framing = rule;
  if (!settings.size) settings.size = rule.fixed_size();
  return make_clips(request, std::move(settings));
}

/// It outranks `file` and `sequence`, which each take only some of these options.
int claim_video_options(const Options& given) {
  const bool is_meant = is_given(given, "filenames") || (is_given(given, "sequence_length") &&
                                                         any_given(given, {"file_list", "labels"}));
  return is_meant ? claims::certain + 2 : claims::none;
}

}  // namespace

Format video_format() {
  return {
      .name = "video",
      .summary = "Clips from video files: class folders, a flat folder, or a list.",
      .options = video_options(),
      .open = with_split_classes(open_videos),
      .claim =
          [](const Probe& probe) {
            return looks_like_videos(probe) ? claims::content : claims::none;
          },
      .claim_options = claim_video_options,
      .other_names = {"mp4", "videofolder"},
      .file_list_options = {"file_list", "filenames"},
      .root_option = "file_root",
  };
}

Format video_resize_format() {
  OptionTable table = resize_options();
  std::ranges::move(video_options(), std::back_inserter(table));
  return {
      .name = "video_resize",
      .summary = "The video reader's clips, resized as DALI does it.",
      .options = std::move(table),
      .open = with_split_classes(open_resized_videos),
      .file_list_options = {"file_list", "filenames"},
      .root_option = "file_root",
  };
}

}  // namespace feedline
