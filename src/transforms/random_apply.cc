#include <algorithm>

#include "core/error.h"
#include "core/schema.h"
#include "transforms/chain.h"
#include "transforms/image/op.h"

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
    const std::optional<Feature> either = unite(changed, input);
    const bool same_layout = input.layout == Layout::none || input.layout == changed.layout;
    if (!either || !same_layout) {
      fail<OptionError>("the result would be {} or {}: its ops must keep the type and the axes",
                        to_string(input), to_string(changed));
    }
    return *either;
  }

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

  void edit(Canvas& canvas, Random random) const override {
    if (!applies(random)) return;
    for (std::size_t i = 0; i < ops().size(); ++i) {
      dynamic_cast<const ImageOp&>(*ops()[i]).edit(canvas, random.fork(i));
    }
  }
};

class RandomOps final : public RandomApply<TrailingOp> {
 public:
  using RandomApply::RandomApply;

  void apply_with(const Tensor& input, Random random, Slot& output, Trail* trail) const override {
    if (!applies(random)) return output.set(input);
    const Feature actual{input.dtype(), input.shape(), {}, output.feature().layout};
    Chain({"", actual}, ops()).apply(input, random, output, {trail});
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
