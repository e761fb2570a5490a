#include "transforms/chain.h"

#include <algorithm>

#include "core/error.h"
#include "transforms/image/op.h"

namespace feedline {

Op::~Op() = default;

bool Op::is_random() const { return false; }

Chain::Chain(const Schema::Entry& input, Ops ops) : ops_(std::move(ops)) {
  require(!ops_.empty(), "give at least one op");
  Feature feature = input.value;
  bool can_join = false;
  for (std::size_t i = 0; i < ops_.size(); ++i) {
    require(ops_[i] != nullptr, "an op is null");
    const std::uint32_t place = feature.ops_applied;
    feature =
        with_context([&] { return ops_[i]->describe(); }, [&] { return ops_[i]->output(feature); });
    feature.default_value = {};
    feature.ops_applied = place + 1;

    const auto* image_op = dynamic_cast<const ImageOp*>(ops_[i].get());
    if (image_op == nullptr || !can_join) stages_.push_back({i, place, {}, {}});
    if (image_op != nullptr) stages_.back().fused.push_back(image_op);
    stages_.back().output = {input.name, feature};
    can_join = image_op != nullptr && !image_op->is_final();
  }
}

void Chain::apply(const Tensor& input, const Random& random, Slot& output) const {
  Tensor value = input;
  for (const Stage& stage : std::span(stages_).first(stages_.size() - 1)) {
    Slot between(stage.output);
    run(stage, value, random, between);
    value = between.take();
  }
  run(stages_.back(), value, random, output);
}

void Chain::run(const Stage& stage, const Tensor& input, const Random& random, Slot& output) const {
  if (stage.fused.empty()) return ops_[stage.first]->apply(input, random.fork(stage.place), output);
  Canvas canvas(input);
  std::uint32_t place = stage.place;
  for (const ImageOp* op : stage.fused) op->edit(canvas, random.fork(place++));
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
