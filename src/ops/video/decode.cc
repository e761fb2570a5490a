#include <feedline/op_registry.h>
#include <feedline/video.h>

#include "formats/video/sampler.h"
#include "media/video/clip.h"
#include "ops/image/op.h"

namespace feedline::video {
namespace {

class Decode final : public ImageOp {
 public:
  explicit Decode(const DecodeOptions& options)
      : options_(options),
        sampler_{{options.sequence_length.value_or(1), options.stride},
                 options.clips,
                 1,
                 options.fps,
                 options.pad_sequences} {
    sampler_.check();
    require(options.sequence_length || options.clips == Clips::all,
            "random and uniform clips need a sequence_length");
    require(options.stream.value_or(0) >= 0, "stream must not be negative");
  }

  bool is_random() const override { return options_.clips == Clips::random; }

  Feature output(const Feature& input) const override {
    require(input.dtype == DType::uint8 && input.shape.rank() == 1,
            "it needs a file's bytes, not {}", to_string(input));
    media::ffmpeg::module();
    return {DType::uint8,
            {options_.sequence_length.value_or(kVariable), kVariable, kVariable, 3},
            {},
            Layout::thwc};
  }

  void edit(ImagePlan& plan, Random random) const override {
    media::Video video(plan.input().bytes(), options_.stream);
    if (!video.damage().empty()) fail<DataError>("{}", video.damage());
    const Stretch whole{0, video.facts().frames};
    ClipSampler sampler = sampler_;
    if (!options_.sequence_length) {
      const std::int64_t length = ((sampler.length(video, whole) - 1) / options_.stride) + 1;
      if (length > ClipGrid::kLargest)
        fail<DataError>("it would give {} frames: pass a sequence_length", length);
      sampler.grid = {length, options_.stride};
    }
    std::vector<std::int64_t> frames = sampler.frames(video, whole, 0, random);
    plan.load_clip(media::Clip::images(
        std::make_shared<media::Clip>(std::move(video), std::move(frames),
                                      media::Clip::Options{.rotate = options_.rotate}, nullptr)));
  }

 private:
  DecodeOptions options_;
  ClipSampler sampler_;
};

}  // namespace

OpDefinition decode_op() {
  using O = DecodeOptions;
  return {.name = "video.decode",
          .summary =
              "Decodes a clip, as uint8 RGB of shape (T, H, W, 3), from the bytes of a video "
              "file.\n\nImage ops that follow crop and resize it before its colours are converted.",
          .options =
              {{"sequence_length", &O::sequence_length, Value(),
                "The number of frames in the clip. Without it, the clip runs to the video's end."},
               {"stride", &O::stride, 1, "The distance between the clip's frames."},
               {"clips", &O::clips, "all",
                "\"all\" takes the video's first clip, \"uniform\" its middle one, and \"random\" "
                "any.",
                choice<Clips>({"all", "random", "uniform"})},
               {"fps", &O::fps, Value(),
                "Drops or repeats frames to reach this rate, before `stride` applies."},
               {"pad_sequences", &O::pad_sequences, false,
                "If the video is too short, fills the clip with black instead of the last frame."},
               {"rotate", &O::rotate, true, "Turns the frames as a player does."},
               {"stream", &O::stream, Value(),
                "The stream to decode, among all of the file's, from 0. By default, the best video "
                "stream."}},
          .positional = 1,
          .factory = constructor<Decode, O>()};
}

OpPtr decode(const DecodeOptions& options) { return decode_op().create_from(options); }

}  // namespace feedline::video
