#include "transforms/chain.h"

#include <feedline/cuda.h>

#include <algorithm>

#include "core/error.h"
#include "gpu/gpu.h"
#include "transforms/audio/plan.h"
#include "transforms/image/op.h"

namespace feedline {
namespace {

void run_alone(const Op& op, const Tensor& input, Random random, Slot& output, Trail* trail) {
  if (trail == nullptr) return op.apply(input, random, output);
  if (const auto* trailing = dynamic_cast<const TrailingOp*>(&op))
    return trailing->apply_with(input, random, output, trail);
  op.apply(input, random, output);
  require(
      input.shape().rank() < 2 || output.view().shape() == input.shape(),
      "annotations cannot follow {}, which changes the picture's shape: give it a map of its own",
      op.describe());
}

}  // namespace

Op::~Op() = default;

bool Op::is_random() const { return false; }

Motion Op::motion(const Feature& /*input*/) const { return {}; }

Chain::Chain(const Schema::Entry& input, Ops ops) : ops_(audio::fuse(std::move(ops))) {
  require(!ops_.empty(), "give at least one op");
  Feature feature = input.value;
  bool can_join = false;
  for (std::size_t i = 0; i < ops_.size(); ++i) {
    require(ops_[i] != nullptr, "an op is null");
    const std::uint32_t place = feature.ops_applied;
    const Device device = feature.device;
    feature =
        with_context([&] { return ops_[i]->describe(); }, [&] { return ops_[i]->output(feature); });
    feature.default_value = {};
    if (gpu::is_card(device)) feature.device = device;
    feature.ops_applied = place + 1;

    const auto* image_op = dynamic_cast<const ImageOp*>(ops_[i].get());
    if (image_op == nullptr || !can_join) stages_.push_back({i, place, {}, {}});
    if (image_op != nullptr) stages_.back().fused.push_back(image_op);
    stages_.back().output = {input.name, feature};
    can_join = image_op != nullptr && !image_op->is_final();
  }
  // A later stage needs its input on the host.
  for (Stage& stage : std::span(stages_).first(stages_.size() - 1)) stage.output.value.device = {};
}

void Chain::apply(const Tensor& input, const Random& random, Slot& output,
                  const Tracing& tracing) const {
  Tensor value = input;
  for (const Stage& stage : std::span(stages_).first(stages_.size() - 1)) {
    Slot between(stage.output);
    run(stage, value, random, between, tracing);
    value = between.take();
  }
  run(stages_.back(), value, random, output, tracing);
}

void Chain::run(const Stage& stage, const Tensor& input, const Random& random, Slot& output,
                const Tracing& tracing) const {
  if (stage.fused.empty())
    return run_alone(*ops_[stage.first], cuda::to_host(input), random.fork(stage.place), output,
                     tracing.of(stage.first));
  Canvas canvas(input);
  for (std::size_t i = 0; i < stage.fused.size(); ++i) {
    canvas.leave_trail(tracing.of(stage.first + i));
    stage.fused[i]->edit(canvas, random.fork(stage.place + i));
  }
  canvas.write(output);
}

bool any_random(const Ops& ops) {
  return std::ranges::any_of(ops, [](const OpPtr& op) { return op->is_random(); });
}

std::string describe(const Ops& ops) {
  std::string text;
  for (const OpPtr& op : ops) text += (text.empty() ? "" : ", ") + op->describe();
  return text;
}

}  // namespace feedline
