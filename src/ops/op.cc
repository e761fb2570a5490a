#include <feedline/cuda.h>
#include <feedline/op.h>

#include "core/error.h"
#include "media/image/feature.h"
#include "ops/image/moves_field.h"
#include "ops/op_step.h"

namespace feedline {
namespace {

/// Calls `apply`. Such an op reports no moves, so annotations stay right only if the size does.
class ApplyStep final : public OpStep {
 public:
  ApplyStep(const Op& op, const OpSite& site) : OpStep(op, site, {moves_field().name}), op_(op) {}

  void run(Row in, Row out, Random random, const Call& /*call*/) const override {
    const Tensor input = cuda::to_host(in[0]->view());
    if (temporary(out) == nullptr) return op_.apply(input, random, *out[0]);

    Slot unwanted(outputs().at(0));
    Slot& output = out[0] != nullptr ? *out[0] : unwanted;
    op_.apply(input, random, output);
    require(keeps_size(input.shape(), inputs().at(0).value.layout, output.view().shape()),
            "annotations cannot follow {}, which changes the image's size: leave them behind with "
            "boxes=False, masks=False and keypoints=False",
            describe());
    temporary(out)->set(temporary(in)->view());
  }

 private:
  const Op& op_;
};

}  // namespace

Op::~Op() = default;

std::string Op::describe() const {
  require(!description_.empty(), "an op that is not made by make_op() must override describe()");
  return description_;
}

bool Op::is_random() const { return false; }

Motion Op::motion(const Feature& /*input*/) const { return {}; }

OpPtr Op::specialized(const std::function<Dataset()>& /*input*/) const { return nullptr; }

OpPtr Op::fused_with(const Op& /*next*/) const { return nullptr; }

std::string Op::explain() const { return describe(); }

bool Op::reads_boxes() const { return false; }

bool Op::uses_sample_rate() const { return false; }

Schema Op::other_outputs(const Schema& /*fields*/) const { return {}; }

StepPtr Op::step(const OpSite& site) const { return std::make_shared<ApplyStep>(*this, site); }

}  // namespace feedline
