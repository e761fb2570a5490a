#include <feedline/audio.h>
#include <feedline/op_registry.h>

#include "ops/audio/waveform.h"

namespace feedline::audio {
namespace {

struct PadOrTrimOptions {
  std::int64_t samples;
};

class PadOrTrim final : public Op {
 public:
  explicit PadOrTrim(const PadOrTrimOptions& options) : samples_(options.samples) {
    check_length("samples", samples_);
  }

  Feature output(const Feature& input) const override { return with_length(input, samples_); }

  void apply(const Tensor& input, Random /*random*/, Slot& output) const override {
    write_stretch(input, 0, samples_, output);
  }

 private:
  std::int64_t samples_;
};

}  // namespace

OpDefinition pad_or_trim_op() {
  using O = PadOrTrimOptions;
  return {.name = "audio.pad_or_trim",
          .summary = "Cuts audio to a length, or adds silence at its end.",
          .options = {{"samples", &O::samples, kRequired, "The result's length."}},
          .factory = constructor<PadOrTrim, O>()};
}

OpPtr pad_or_trim(std::int64_t samples) {
  return pad_or_trim_op().create_from(PadOrTrimOptions{samples});
}

}  // namespace feedline::audio
