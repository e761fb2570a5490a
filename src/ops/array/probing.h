#pragma once

#include <feedline/dataset.h>

namespace feedline {

/// An op that must see some of its input before it can say what it makes of it.
class ProbingOp : public Op {
 public:
  virtual bool is_settled() const = 0;
  /// The op that takes its place. `input` has just the one field that it will get.
  virtual OpPtr settled_on(const Dataset& input) const = 0;
};

/// An op that refuses some datasets for what their first samples hold.
class InputCheck {
 public:
  /// `input` has just the one field that the op will get.
  virtual void check_input(const Dataset& input) const = 0;

 protected:
  ~InputCheck() = default;
};

}  // namespace feedline
