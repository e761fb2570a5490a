#include "ops/audio/op.h"

#include <feedline/cuda.h>

#include "ops/audio/sample_rate.h"
#include "ops/op_step.h"

namespace feedline::audio {
namespace {

class AudioStep final : public OpStep {
 public:
  AudioStep(const AudioOp& op, const OpSite& site)
      : OpStep(op, site, {rate_field().name}), op_(op) {}

  bool needs(std::size_t input, Row /*outputs*/, const Call& /*call*/) const override {
    return input == 0 || op_.reads_rate();
  }

  void run(Row in, Row out, Random /*random*/, const Call& /*call*/) const override {
    const double before = temporary(in) != nullptr ? temporary(in)->view().item<double>() : 0;
    Slot unwanted(outputs().at(0));
    const double after =
        op_.apply_at(cuda::to_host(in[0]->view()), before, out[0] != nullptr ? *out[0] : unwanted);
    if (temporary(out) != nullptr) temporary(out)->set_scalar(after);
  }

 private:
  const AudioOp& op_;
};

}  // namespace

void AudioOp::apply(const Tensor& input, Random /*random*/, Slot& output) const {
  apply_at(input, 0, output);
}

StepPtr AudioOp::step(const OpSite& site) const { return std::make_shared<AudioStep>(*this, site); }

}  // namespace feedline::audio
