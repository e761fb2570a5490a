#include "ops/chain.h"

#include <feedline/cuda.h>

#include <algorithm>

#include "core/error.h"
#include "core/row.h"
#include "gpu/gpu.h"
#include "ops/audio/ops.h"
#include "ops/image/op.h"

namespace feedline {
namespace {

void run_alone(const Op& op, const Tensor& input, Layout layout, Random random, Slot& output,
               SideData& side) {
  if (side.trail == nullptr && !side.tracks_rate) return op.apply(input, random, output);
  if (const auto* aware = dynamic_cast<const SideDataOp*>(&op))
    return aware->apply_with(input, random, output, side);
  op.apply(input, random, output);
  require(side.trail == nullptr || keeps_size(input.shape(), layout, output.view().shape()),
          "annotations cannot follow {}, which changes the image's size: leave them behind with "
          "boxes=False, masks=False and keypoints=False",
          op.describe());
}

}  // namespace

Op::~Op() = default;

std::string Op::describe() const {
  require(!description_.empty(), "an op that is not made by make_op() must override describe()");
  return description_;
}

bool Op::is_random() const { return false; }

Motion Op::motion(const Feature& /*input*/) const { return {}; }

Chain::Chain(const Schema::Entry& input, Ops ops) : ops_(audio::fuse(std::move(ops))) {
  require(!ops_.empty(), "give at least one op");
  Feature feature = input.value;
  bool can_join = false;
  for (std::size_t i = 0; i < ops_.size(); ++i) {
    require(ops_[i] != nullptr, "an op is null");
    const Feature before = feature;
    const std::uint32_t place = before.ops_applied;
    with_context([&] { return ops_[i]->describe(); },
                 [&] {
                   feature = ops_[i]->output(before);
                   motion_ = motion_ | ops_[i]->motion(before);
                 });
    feature.default_value = {};
    if (gpu::is_gpu(before.device)) feature.device = before.device;
    feature.ops_applied = place + 1;

    const auto* image_op = dynamic_cast<const ImageOp*>(ops_[i].get());
    if (image_op == nullptr || !can_join) stages_.push_back({i, place, {}, before, {}});
    if (image_op != nullptr) stages_.back().fused.push_back(image_op);
    stages_.back().output = {input.name, feature};
    can_join = image_op != nullptr && !image_op->is_final();
  }
  // A later stage needs its input on the host.
  for (Stage& stage : std::span(stages_).first(stages_.size() - 1)) stage.output.value.device = {};
}

void Chain::apply(const Tensor& input, const Random& random, Slot& output, SideData& side,
                  std::span<Moves* const> trails) const {
  Tensor value = input;
  for (const Stage& stage : std::span(stages_).first(stages_.size() - 1)) {
    Slot between(stage.output);
    run(stage, value, random, with_extents_of(&output, between), side, trails);
    value = between.take();
  }
  run(stages_.back(), value, random, output, side, trails);
}

void Chain::run(const Stage& stage, const Tensor& input, const Random& random, Slot& output,
                SideData& side, std::span<Moves* const> trails) const {
  const auto trail_of = [&](std::size_t op) { return trails.empty() ? side.trail : trails[op]; };
  if (stage.fused.empty()) {
    side.trail = trail_of(stage.first);
    return run_alone(*ops_[stage.first], cuda::to_host(input), stage.input.layout,
                     random.fork(stage.place), output, side);
  }
  ImagePlan plan(input, stage.input.white);
  for (std::size_t i = 0; i < stage.fused.size(); ++i) {
    plan.record_moves(trail_of(stage.first + i));
    stage.fused[i]->edit(plan, random.fork(stage.place + i));
  }
  plan.write(output);
}

bool any_random(const Ops& ops) {
  return std::ranges::any_of(ops, [](const OpPtr& op) { return op->is_random(); });
}

bool any_uses_sample_rate(const Ops& ops) {
  return std::ranges::any_of(ops, [](const OpPtr& op) {
    const auto* aware = dynamic_cast<const SideDataOp*>(op.get());
    return aware != nullptr && aware->uses_sample_rate();
  });
}

std::string describe(const Ops& ops) {
  std::string text;
  for (const OpPtr& op : ops) text += (text.empty() ? "" : ", ") + op->describe();
  return text;
}

}  // namespace feedline
