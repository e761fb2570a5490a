#pragma once

#include "media/image/plan.h"
#include "ops/op_step.h"

namespace feedline {

/// Runs an op on a sample's ImagePlan: the one that an earlier step left pending, or a new one. It
/// leaves that pending in turn, so the pixels are computed only when something else needs them.
class ImageStep : public OpStep {
 public:
  /// `is_final` if no op can add to the plan after this one.
  ImageStep(const Op& op, const OpSite& site, bool is_final);

  bool needs(std::size_t input, Row out, const Call& call) const final;
  void run(Row in, Row out, Random random, const Call& call) const final;
  Fusion fusion() const final;

 private:
  virtual void edit(ImagePlan& plan, Random random) const = 0;

  bool is_final_;
  bool reads_boxes_;
};

}  // namespace feedline
