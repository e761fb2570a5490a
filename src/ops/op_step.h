#pragma once

#include <feedline/op.h>

#include <string_view>

namespace feedline {

/// Where in a plan an op runs.
struct OpSite {
  Schema::Entry input;
  Schema::Entry output;
  /// The temporaries that describe the field, such as an image's moves. An op that changes what one
  /// says reads it and writes it again. The fields of the op's `other_outputs` follow them.
  Schema temporaries{};

  /// `op.other_outputs` here. The op's own field is not among them, even if the op names it.
  Schema other_outputs(const Op& op) const;
};

/// The base of the steps that run one op. Their first input and output are the op's field.
class OpStep : public Step {
 public:
  /// Those of `temporaries` that the site has follow the field, as both inputs and outputs.
  OpStep(const Op& op, const OpSite& site, const std::vector<std::string>& temporaries);

  std::string describe() const override { return op_.describe(); }
  std::string explain() const override { return op_.explain(); }
  bool is_random() const override { return op_.is_random(); }
  /// By default, a temporary is read only to be written again.
  bool needs(std::size_t input, Row outputs, const Call& /*call*/) const override {
    return input == 0 || outputs[input] != nullptr;
  }

 protected:
  /// The slot of the first temporary, or null.
  static Slot* temporary(Row row) { return row.size() > 1 ? row[1] : nullptr; }

 private:
  const Op& op_;
};

/// `Op::apply`, for an op whose work is done by its step.
void apply_by_step(const Op& op, const Tensor& input, Random random, Slot& output);

}  // namespace feedline
