#include <feedline/audio.h>
#include <feedline/op_registry.h>

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "media/audio/samples.h"
#include "ops/audio/waveform.h"

namespace feedline::audio {
namespace {

struct SpeedPerturbOptions {
  std::vector<double> factors;
};

class SpeedPerturb final : public Op {
 public:
  explicit SpeedPerturb(const SpeedPerturbOptions& options) : factors_(options.factors) {
    require(!factors_.empty() &&
                std::ranges::all_of(factors_, [](double one) { return one >= 0.01 && one <= 100; }),
            "factors must be one or more numbers between 0.01 and 100");
  }

  bool is_random() const override { return factors_.size() > 1; }
  Feature output(const Feature& input) const override { return with_length(input, kVariable); }

  void apply(const Tensor& input, Random random, Slot& output) const override {
    // Only the ratio counts, and whole rates make the length exact.
    constexpr double kRate = 100'000;
    const double from = std::rint(kRate * factors_[random.below(std::ssize(factors_))]);
    const Tensor floats = media::at_full_scale(input, DType::float32);
    output.set(media::at_full_scale(
        media::resample_audio(floats, from, kRate, ResampleOptions().quality), input.dtype()));
  }

 private:
  std::vector<double> factors_;
};

}  // namespace

OpDefinition speed_perturb_op() {
  using O = SpeedPerturbOptions;
  return {.name = "audio.speed_perturb",
          .summary = "Plays audio faster or slower, which changes its pitch too. The rate stays.",
          .options = {{"factors", &O::factors, kRequired,
                       "One of these is drawn, such as (0.9, 1, 1.1). n samples become "
                       "ceil(n / factor)."}},
          .factory = constructor<SpeedPerturb, O>()};
}

OpPtr speed_perturb(const std::vector<double>& factors) {
  return speed_perturb_op().create_from(SpeedPerturbOptions{factors});
}

}  // namespace feedline::audio
