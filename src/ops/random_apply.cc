#include <algorithm>

#include "core/error.h"
#include "core/features.h"
#include "ops/chain.h"
#include "ops/image/op.h"

namespace feedline {
namespace {

template <class Base>
class RandomApply : public Base {
 public:
  RandomApply(Ops ops, double p) : ops_(std::move(ops)), p_(p) {}

  std::string describe() const override {
    return fmt::format("random_apply([{}], p={})", feedline::describe(ops_), p_);
  }
  bool is_random() const override { return true; }

  Feature output(const Feature& input) const override {
    const Feature changed = Chain({"", input}, ops_).output();
    std::optional<Feature> either = unite(changed, input);
    if (!either) {
      fail<OptionError>("the result would be {} or {}: its ops must keep the type and the axes",
                        describe_meaning(input), describe_meaning(changed));
    }
    if (has_rate(input) && !has_rate(*either)) either->rate_field = kRateField;
    return *either;
  }
  Motion motion(const Feature& input) const override { return Chain({"", input}, ops_).motion(); }

 protected:
  const Ops& ops() const { return ops_; }
  bool applies(Random random) const { return random.chance(p_); }

 private:
  Ops ops_;
  double p_;
};

/// Stays within the fused stage around it.
class RandomImageOps final : public RandomApply<ImageOp> {
 public:
  using RandomApply::RandomApply;

  void edit(ImagePlan& plan, Random random) const override {
    if (!applies(random)) return;
    for (std::size_t i = 0; i < ops().size(); ++i) {
      dynamic_cast<const ImageOp&>(*ops()[i]).edit(plan, random.fork(i));
    }
  }
};

class RandomOps final : public RandomApply<SideDataOp> {
 public:
  using RandomApply::RandomApply;

  bool uses_sample_rate() const override { return any_uses_sample_rate(ops()); }

  void apply_with(const Tensor& input, Random random, Slot& output, SideData& side) const override {
    if (!applies(random)) return output.set(input);
    const Feature actual{.dtype = input.dtype(),
                         .shape = input.shape(),
                         .layout = output.feature().layout,
                         .white = output.feature().white,
                         .rate_field = side.tracks_rate ? kRateField : ""};
    Chain({"", actual}, ops()).apply(input, random, output, side);
  }
};

}  // namespace

OpPtr random_apply(Ops ops, double p) {
  check_probability(p);
  require(!ops.empty() && std::ranges::count(ops, nullptr) == 0,
          "random_apply needs at least one op");
  const bool fusable = std::ranges::all_of(ops, [](const OpPtr& op) {
    const auto* image_op = dynamic_cast<const ImageOp*>(op.get());
    return image_op != nullptr && !image_op->is_final();
  });
  if (fusable) return std::make_shared<RandomImageOps>(std::move(ops), p);
  return std::make_shared<RandomOps>(std::move(ops), p);
}

}  // namespace feedline
