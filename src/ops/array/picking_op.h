#pragma once

#include <feedline/op.h>

#include <optional>
#include <string>
#include <vector>

#include "containers/array/view.h"

namespace feedline::array {

/// An op that only picks elements of an array, and the same ones of the fields in `also`. It reads
/// nothing, so a stored array gives up just the elements that are left in the end.
class PickingOp : public Op {
 public:
  /// The arrays of one sample.
  struct Views {
    arrays::ArrayView own;
    /// Those of `also` that are wanted.
    std::vector<std::pair<std::string_view, arrays::ArrayView>> also;
    /// The field that the op looks at, if it has one.
    std::optional<arrays::ArrayView> guide;
  };

  bool is_random() const final { return true; }
  Schema other_outputs(const Schema& fields) const final;
  void apply(const Tensor& input, Random random, Slot& output) const final;
  StepPtr step(const OpSite& site) const final;

  /// Changes `own` and `also`.
  virtual void pick(Views& views, Random random) const = 0;

  bool is_followed_by(std::string_view field) const;
  const std::optional<std::string>& guide() const { return guide_; }

 protected:
  explicit PickingOp(std::vector<std::string> also, std::optional<std::string> guide = {})
      : also_(std::move(also)), guide_(std::move(guide)) {}

 private:
  /// `output` for a field of `also`.
  virtual Feature follower_output(const Feature& input) const = 0;

  std::vector<std::string> also_;
  std::optional<std::string> guide_;
};

}  // namespace feedline::array
