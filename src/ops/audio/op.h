#pragma once

#include <feedline/op.h>

namespace feedline::audio {

/// An op that reads or changes each sample's rate.
class AudioOp : public Op {
 public:
  /// `rate` is in hertz, or 0 if it is not known. Returns that of the result.
  virtual double apply_at(const Tensor& input, double rate, Slot& output) const = 0;
  /// Whether `apply_at` looks at `rate`.
  virtual bool reads_rate() const = 0;

  bool uses_sample_rate() const final { return true; }
  void apply(const Tensor& input, Random random, Slot& output) const final;
  StepPtr step(const OpSite& site) const final;
};

}  // namespace feedline::audio
