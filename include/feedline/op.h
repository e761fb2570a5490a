#pragma once

#include <feedline/export.h>
#include <feedline/random.h>
#include <feedline/schema.h>
#include <feedline/slot.h>

#include <memory>
#include <string>
#include <vector>

namespace feedline {

/// One step of `Dataset::map`. Immutable; `apply` is called from many threads at once.
class FEEDLINE_API Op {
 public:
  Op() = default;
  Op(const Op&) = delete;
  Op& operator=(const Op&) = delete;
  virtual ~Op();

  /// The op's name and every argument that affects its result. It keys `cache("disk")`.
  virtual std::string describe() const = 0;
  /// What the op makes of a field. Throws an OptionError if it cannot take it.
  virtual Feature output(const Feature& input) const = 0;
  /// Must leave `input` unchanged, and draw from `random` alone.
  virtual void apply(const Tensor& input, Random random, Slot& output) const = 0;
  virtual bool is_random() const;
};

using OpPtr = std::shared_ptr<const Op>;
using Ops = std::vector<OpPtr>;

/// Applies all of `ops` with probability `p`, and otherwise none.
FEEDLINE_API OpPtr random_apply(Ops ops, double p = 0.5);

}  // namespace feedline
