#include <feedline/array.h>
#include <feedline/op_registry.h>

#include "core/features.h"
#include "core/visit.h"
#include "ops/array/elements.h"

namespace feedline::array {
namespace {

struct OneHotOptions {
  std::int64_t num_classes;
  DType dtype;
};

class OneHot final : public Op {
 public:
  explicit OneHot(const OneHotOptions& options)
      : classes_(options.num_classes), dtype_(options.dtype) {
    require(classes_ >= 1 && classes_ <= INT32_MAX, "num_classes is out of range: {}", classes_);
    require(is_real(dtype_), "the result cannot be {}", to_string(dtype_));
  }

  Feature output(const Feature& input) const override {
    require_real(input);
    require(!is_float(input.dtype), "it needs integers, not {}", to_string(input));
    require(input.shape.rank() < Shape::kMaxRank, "it has too many axes");
    return substituted(input, dtype_, with_classes_axis(input.shape), "one_hot");
  }

  void apply(const Tensor& input, Random /*random*/, Slot& output) const override {
    const Tensor labels = input.to(DType::int64);
    const std::span<std::byte> memory = output.allocate(with_classes_axis(input.shape()));
    std::ranges::fill(memory, std::byte{0});
    visit_real(dtype_, [&]<class T>(T /*type*/) {
      for (auto* row = reinterpret_cast<T*>(memory.data());
           const auto label : labels.span<std::int64_t>()) {
        if (label < 0 || label >= classes_)
          fail<DataError>("the label {} is not from 0 to {}", label, classes_ - 1);
        std::exchange(row, row + classes_)[label] = convert<T>(1);
      }
    });
  }

 private:
  Shape with_classes_axis(Shape shape) const {
    shape.push_back(classes_);
    return shape;
  }

  std::int64_t classes_;
  DType dtype_;
};

}  // namespace

OpDefinition one_hot_op() {
  using O = OneHotOptions;
  return {.name = "array.one_hot",
          .summary = "Replaces each label by a row that is 1 at that label, along a new last axis.",
          .options = {{"num_classes", &O::num_classes, kRequired,
                       "The rows' length. A label beyond it is a data error."},
                      {"dtype", &O::dtype, "float32", "The result's type."}},
          .factory = constructor<OneHot, O>()};
}

OpPtr one_hot(std::int64_t num_classes, DType dtype) {
  return one_hot_op().create_from(OneHotOptions{num_classes, dtype});
}

}  // namespace feedline::array
