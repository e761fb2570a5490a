#pragma once

#include <feedline/op.h>

#include <cstddef>
#include <vector>

namespace feedline {

/// An op that applies the ops of one of its branches to each sample. An empty one changes nothing.
class BranchingOp : public Op {
 public:
  /// Throws an OptionError if an op is null.
  explicit BranchingOp(std::vector<Ops> branches);

  /// The branches' own ops draw from forks of `random`.
  virtual std::size_t choose(Random random) const = 0;

  bool is_random() const final { return true; }
  bool reads_boxes() const final;
  bool uses_sample_rate() const final;
  Motion motion(const Feature& input) const final;
  Feature output(const Feature& input) const final;
  Schema other_outputs(const Schema& fields) const final;
  void apply(const Tensor& input, Random random, Slot& output) const final;
  StepPtr step(const OpSite& site) const final;

 private:
  std::vector<Ops> branches_;
};

}  // namespace feedline
