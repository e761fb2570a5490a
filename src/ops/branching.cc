#include "ops/branching.h"

#include <algorithm>
#include <optional>

#include "core/error.h"
#include "core/features.h"
#include "ops/audio/sample_rate.h"
#include "ops/chain.h"
#include "ops/op_step.h"
#include "pipeline/plan_run.h"

namespace feedline {
namespace {

struct Branch {
  /// Owns the ops that the steps run. None for an empty branch.
  std::optional<Chain> chain;
  std::vector<PlannedStep> steps;

  bool writes(const std::string& field) const {
    return std::ranges::any_of(
        steps, [&](const PlannedStep& own) { return own.step->outputs().contains(field); });
  }
};

Branch plan_branch(const Ops& ops, const OpSite& site) {
  if (ops.empty()) return {};
  Chain chain(site.input.value, ops);
  const std::string& field = site.input.name;
  std::vector<PlannedStep> steps;
  Schema temporaries = site.temporaries;
  for (const Chain::Link& link : chain.links()) {
    const OpSite own{{field, link.input}, {field, link.output}, temporaries};
    steps.push_back({link.op->step(own), {steps.size()}});
    for (const auto& [name, feature] : own.other_outputs(*link.op)) temporaries.set(name, feature);
  }
  return {std::move(chain), std::move(steps)};
}

std::vector<std::string> temporaries_of(const std::vector<Branch>& branches, const OpSite& site) {
  std::vector<std::string> names = site.temporaries.names();
  std::erase_if(names, [&](const std::string& name) {
    return std::ranges::none_of(branches, [&](const Branch& one) { return one.writes(name); });
  });
  return names;
}

/// What every step says, if they all pass one class of pending value on.
Step::Fusion common_fusion(const std::vector<Branch>& branches) {
  std::optional<Step::Fusion> common;
  for (const Branch& branch : branches) {
    for (const PlannedStep& planned : branch.steps) {
      const Step::Fusion own = planned.step->fusion();
      if (own.takes != own.gives || own.takes != common.value_or(own).takes) return {};
      common = own;
    }
  }
  return common.value_or(Step::Fusion());
}

/// Runs one branch's plan, and passes on the inputs that it leaves alone.
class BranchingStep final : public OpStep {
 public:
  BranchingStep(const BranchingOp& op, const OpSite& site, std::vector<Branch> branches)
      : OpStep(op, site, temporaries_of(branches, site)),
        op_(op),
        branches_(std::move(branches)),
        fusion_(common_fusion(branches_)) {
    for (const Branch& branch : branches_) plans_.emplace_back(inputs(), branch.steps, inputs());
  }

  Fusion fusion() const override { return fusion_; }

  bool needs(std::size_t input, Row out, const Call& call) const override {
    for (std::size_t branch = 0; branch < plans_.size(); ++branch) {
      if (PlanRun(plans_[branch], written(branch, out).row(), call).inputs()[input] != nullptr)
        return true;
    }
    return OpStep::needs(input, out, call);
  }

  void run(Row in, Row out, Random random, const Call& call) const override {
    const std::size_t branch = op_.choose(random);
    RowBuilder own = written(branch, out);
    PlanRun(plans_[branch], own.row(), call, in).finish(random);
    for (std::size_t i = 0; i < out.size(); ++i) {
      if (out[i] == nullptr || own[i] != nullptr) continue;
      if (std::shared_ptr<Pending> pending = in[i]->take_pending()) {
        if (fusion_.only_picks) in[i]->defer(pending);
        out[i]->defer(std::move(pending));
      } else {
        out[i]->set(in[i]->view());
      }
    }
  }

 private:
  /// Those of `out` that the branch writes.
  RowBuilder written(std::size_t branch, Row out) const {
    RowBuilder own(out.size());
    for (std::size_t i = 0; i < out.size(); ++i) {
      if (branches_[branch].writes(inputs().at(i).name)) own[i] = out[i];
    }
    return own;
  }

  const BranchingOp& op_;
  std::vector<Branch> branches_;
  std::vector<Plan> plans_;
  Fusion fusion_;
};

}  // namespace

BranchingOp::BranchingOp(std::vector<Ops> branches) : branches_(std::move(branches)) {
  for (const Ops& ops : branches_) require(std::ranges::count(ops, nullptr) == 0, "an op is null");
}

bool BranchingOp::reads_boxes() const { return std::ranges::any_of(branches_, any_reads_boxes); }

bool BranchingOp::uses_sample_rate() const {
  return std::ranges::any_of(branches_, any_uses_sample_rate);
}

Motion BranchingOp::motion(const Feature& input) const {
  Motion any;
  for (const Ops& ops : branches_) {
    if (!ops.empty()) any = any | Chain(input, ops).motion();
  }
  return any;
}

Feature BranchingOp::output(const Feature& input) const {
  const auto result_of = [&](const Ops& ops) {
    return ops.empty() ? input : Chain(input, ops).output();
  };
  Feature either = result_of(branches_.at(0));
  bool has_any_rate = has_rate(either);
  for (const Ops& ops : std::span(branches_).subspan(1)) {
    const Feature other = result_of(ops);
    const std::optional<Feature> united = unite(either, other);
    if (!united) {
      fail<OptionError>("the result would be {} or {}: its ops must keep the type and the axes",
                        describe_meaning(other), describe_meaning(either));
    }
    either = *united;
    has_any_rate |= has_rate(other);
  }
  if (has_any_rate && !has_rate(either)) either.rate_field = audio::kRateField;
  return either;
}

Schema BranchingOp::other_outputs(const Schema& fields) const {
  Schema either;
  std::vector<Schema> results;
  for (const Ops& ops : branches_) {
    Schema& result = results.emplace_back(fields);
    for (const OpPtr& op : ops) {
      for (const auto& [name, feature] : op->other_outputs(result)) {
        result.set(name, feature);
        either.set(name, feature);
      }
    }
  }
  for (const std::string& name : either.names()) {
    for (const Schema& result : results)
      either.set(name, unite(either[name], result[name]).value_or(either[name]));
  }
  return either;
}

void BranchingOp::apply(const Tensor& input, Random random, Slot& output) const {
  apply_by_step(*this, input, random, output);
}

StepPtr BranchingOp::step(const OpSite& site) const {
  std::vector<Branch> planned;
  planned.reserve(branches_.size());
  for (const Ops& ops : branches_) planned.push_back(plan_branch(ops, site));
  return std::make_shared<BranchingStep>(*this, site, std::move(planned));
}

}  // namespace feedline
