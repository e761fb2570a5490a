#include <feedline/audio.h>
#include <feedline/op_registry.h>

#include <algorithm>

#include "ops/audio/waveform.h"

namespace feedline::audio {
namespace {

struct RandomCropOptions {
  std::int64_t samples;
};

class RandomCrop final : public Op {
 public:
  explicit RandomCrop(const RandomCropOptions& options) : samples_(options.samples) {
    check_length("samples", samples_);
  }

  bool is_random() const override { return true; }
  Feature output(const Feature& input) const override { return with_length(input, samples_); }

  void apply(const Tensor& input, Random random, Slot& output) const override {
    const std::int64_t spare = std::max<std::int64_t>(input.shape()[0] - samples_, 0);
    write_stretch(input, random.below(spare + 1), samples_, output);
  }

 private:
  std::int64_t samples_;
};

}  // namespace

OpDefinition random_crop_op() {
  using O = RandomCropOptions;
  return {
      .name = "audio.random_crop",
      .summary =
          "Cuts a stretch out at a random place. Audio that is too short gets silence at its end.",
      .options = {{"samples", &O::samples, kRequired, "The result's length."}},
      .factory = constructor<RandomCrop, O>()};
}

OpPtr random_crop(std::int64_t samples) {
  return random_crop_op().create_from(RandomCropOptions{samples});
}

}  // namespace feedline::audio
