#include <feedline/op_registry.h>

#include <algorithm>

#include "core/error.h"
#include "core/features.h"
#include "ops/audio/sample_rate.h"
#include "ops/chain.h"
#include "ops/image/op.h"
#include "ops/op_step.h"
#include "pipeline/plan_run.h"

namespace feedline {
namespace {

std::vector<std::string> outputs_of(const std::vector<PlannedStep>& steps) {
  std::vector<std::string> names;
  for (const PlannedStep& planned : steps) {
    for (const Schema::Entry& field : planned.step->outputs()) names.push_back(field.name);
  }
  return names;
}

/// Runs a plan of its own with a probability, and otherwise passes its inputs on.
class ConditionalStep final : public OpStep {
 public:
  ConditionalStep(const Op& op, const OpSite& site, Chain chain,
                  const std::vector<PlannedStep>& steps, double p)
      : OpStep(op, site, outputs_of(steps)),
        chain_(std::move(chain)),
        plan_(inputs(), steps, inputs()),
        p_(p) {
    const PendingType type = steps.front().step->fusion().takes;
    const auto passes_it_on = [&](const PlannedStep& planned) {
      return planned.step->fusion().takes == type && planned.step->fusion().gives == type;
    };
    if (std::ranges::all_of(steps, passes_it_on)) fusion_ = {type, type};
  }

  Fusion fusion() const override { return fusion_; }

  bool needs(std::size_t input, Row out, const Call& call) const override {
    return OpStep::needs(input, out, call) || PlanRun(plan_, out, call).inputs()[input] != nullptr;
  }

  void run(Row in, Row out, Random random, const Call& call) const override {
    if (Random(random).chance(p_)) return PlanRun(plan_, out, call, in).finish(random);
    for (std::size_t i = 0; i < out.size(); ++i) {
      if (out[i] == nullptr) continue;
      if (std::shared_ptr<Pending> pending = in[i]->take_pending()) {
        out[i]->defer(std::move(pending));
      } else {
        out[i]->set(in[i]->view());
      }
    }
  }

 private:
  /// Owns the ops that the plan's steps run.
  Chain chain_;
  Plan plan_;
  double p_;
  Fusion fusion_;
};

struct RandomApplyOptions {
  Ops ops;
  double p;
};

class RandomApply final : public Op {
 public:
  explicit RandomApply(const RandomApplyOptions& options) : ops_(options.ops), p_(options.p) {
    check_probability(p_);
    require(!ops_.empty() && std::ranges::count(ops_, nullptr) == 0,
            "random_apply needs at least one op");
  }

  bool is_random() const override { return true; }
  bool uses_sample_rate() const override { return any_uses_sample_rate(ops_); }
  Motion motion(const Feature& input) const override { return Chain(input, ops_).motion(); }

  Feature output(const Feature& input) const override {
    const Feature changed = Chain(input, ops_).output();
    std::optional<Feature> either = unite(changed, input);
    if (!either) {
      fail<OptionError>("the result would be {} or {}: its ops must keep the type and the axes",
                        describe_meaning(input), describe_meaning(changed));
    }
    if (has_rate(input) && !has_rate(*either)) either->rate_field = audio::kRateField;
    return *either;
  }

  void apply(const Tensor& input, Random random, Slot& output) const override {
    apply_by_step(*this, input, random, output);
  }

  StepPtr step(const OpSite& site) const override {
    Chain chain(site.input.value, ops_);
    const std::string& field = site.input.name;
    std::vector<PlannedStep> steps;
    for (const Chain::Link& link : chain.links())
      steps.push_back({link.op->step({{field, link.input}, {field, link.output}, site.temporaries}),
                       {steps.size()}});
    return std::make_shared<ConditionalStep>(*this, site, std::move(chain), steps, p_);
  }

 private:
  Ops ops_;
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
