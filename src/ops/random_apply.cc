#include <feedline/op_registry.h>

#include "core/error.h"
#include "ops/branching.h"
#include "ops/image/op.h"

namespace feedline {
namespace {

struct RandomApplyOptions {
  Ops ops;
  double p;
};

class RandomApply final : public BranchingOp {
 public:
  explicit RandomApply(const RandomApplyOptions& options)
      : BranchingOp({options.ops, {}}), p_(options.p) {
    check_probability(p_);
    require(!options.ops.empty(), "random_apply needs at least one op");
  }

  std::size_t choose(Random random) const override { return random.chance(p_) ? 0 : 1; }

 private:
  double p_;
};

}  // namespace

namespace general {

OpDefinition random_apply_op() {
  using O = RandomApplyOptions;
  return {.name = "random_apply",
          .summary = "Applies either all of several ops or none of them, at random.",
          .options = {{"ops", &O::ops, kRequired,
                       "The ops. Together they must keep the field's type and axes."},
                      {"p", &O::p, 0.5, "The probability that they are applied to a sample."}},
          .factory = constructor<RandomApply, O>()};
}

}  // namespace general

OpPtr random_apply(Ops ops, double p) {
  return general::random_apply_op().create_from(RandomApplyOptions{std::move(ops), p});
}

}  // namespace feedline
