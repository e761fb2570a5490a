#include "ops/array/picking_op.h"

#include <algorithm>

#include "core/error.h"
#include "ops/array/rearrange.h"
#include "ops/op_step.h"

namespace feedline::array {
namespace {

class PickingStep final : public OpStep {
 public:
  PickingStep(const PickingOp& op, const OpSite& site)
      : OpStep(op, site, site.other_outputs(op).names()),
        op_(op),
        guide_(op.guide() ? inputs().find(op.guide().value_or("")) : std::nullopt) {}

  Fusion fusion() const override {
    return {arrays::pending_array_type(), arrays::pending_array_type(), true};
  }

  bool needs(std::size_t input, Row out, const Call& call) const override {
    return input == guide_ || OpStep::needs(input, out, call);
  }

  void run(Row in, Row out, Random random, const Call& /*call*/) const override {
    PickingOp::Views views{arrays::ArrayView::of(*in[0]), {}, {}};
    if (guide_) views.guide = arrays::ArrayView::of(*in[*guide_]);
    for (std::size_t i = 1; i < in.size(); ++i) {
      if (out[i] != nullptr && follows(i))
        views.also.emplace_back(inputs().at(i).name, arrays::ArrayView::of(*in[i]));
    }
    with_context([&] { return fmt::format("field '{}'", inputs().at(0).name); },
                 [&] { op_.pick(views, random); });

    if (out[0] != nullptr) views.own.defer(*out[0]);
    auto follower = views.also.begin();
    for (std::size_t i = 1; i < in.size(); ++i) {
      if (out[i] != nullptr)
        (follows(i) ? follower++->second : arrays::ArrayView::of(*in[i])).defer(*out[i]);
    }
  }

 private:
  bool follows(std::size_t port) const { return op_.is_followed_by(inputs().at(port).name); }

  const PickingOp& op_;
  std::optional<std::size_t> guide_;
};

}  // namespace

bool PickingOp::is_followed_by(std::string_view field) const {
  return std::ranges::count(also_, field) > 0;
}

Schema PickingOp::other_outputs(const Schema& fields) const {
  Schema others;
  if (guide_) others.append(*guide_, fields[*guide_]);
  for (const std::string& name : also_) others.set(name, fields[name]);
  for (const std::string& name : others.names()) {
    with_context(fmt::format("field '{}'", name), [&] {
      require_array(fields[name]);
      if (is_followed_by(name)) others.set(name, follower_output(fields[name]));
    });
  }
  return others;
}

void PickingOp::apply(const Tensor& input, Random random, Slot& output) const {
  apply_by_step(*this, input, random, output);
}

StepPtr PickingOp::step(const OpSite& site) const {
  return std::make_shared<PickingStep>(*this, site);
}

}  // namespace feedline::array
