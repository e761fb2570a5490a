#include <feedline/video.h>

#include <array>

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

  std::string describe() const override {
    static constexpr std::array kModes = {"all", "random", "uniform"};
    const auto or_none = [](const auto& value) {
      return value ? fmt::format("{}", *value) : "None";
    };
    return fmt::format(
        "video.decode({}, stride={}, clips='{}', fps={}, pad_sequences={}, rotate={}, stream={})",
        or_none(options_.sequence_length), options_.stride,
        kModes[static_cast<std::size_t>(options_.clips)], or_none(options_.fps),
        show(options_.pad_sequences), show(options_.rotate), or_none(options_.stream));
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
    plan.load_clip(media::Clip::images(std::make_shared<media::Clip>(
        std::move(video), std::move(frames), media::Clip::Options{.rotate = options_.rotate})));
  }

 private:
  DecodeOptions options_;
  ClipSampler sampler_;
};

}  // namespace

OpPtr decode(const DecodeOptions& options) { return std::make_shared<Decode>(options); }

}  // namespace feedline::video
