#pragma once

#include <feedline/image.h>
#include <feedline/op.h>

#include <string>
#include <string_view>

#include "core/error.h"
#include "media/image/feature.h"
#include "media/image/plan.h"

namespace feedline {

/// An op that works on an ImagePlan, and so can be fused with its neighbours.
class ImageOp : public Op {
 public:
  virtual void edit(ImagePlan& plan, Random random) const = 0;
  /// Whether no op can add to the plan after this one.
  virtual bool is_final() const { return false; }
  /// Whether it turns files into pixels, which twins of it can share.
  virtual bool decodes() const { return false; }

  void apply(const Tensor& input, Random random, Slot& output) const final;
  StepPtr step(const OpSite& site) const final;
};

// Checks of arguments, which throw an OptionError.
void check_probability(double p);
void check_size(std::string_view name, image::Size size);
void check_range(std::string_view name, image::Range range, double lowest, double highest);
void check_fill(const image::Fill& fill);
void check_interpolations(const image::Interpolations& choices);
/// The same, and refuses Lanczos.
void check_for_warps(const image::Interpolations& choices);

/// One of them. It forks `random`, so that a list changes none of an op's other draws.
image::Interpolation draw_interpolation(const image::Interpolations& choices, const Random& random);

/// An extent that an op has computed, or a DataError if it is beyond all reason.
int checked_extent(std::int64_t extent);

/// For messages, as in "(480, 640)".
std::string show(image::Size size);

}  // namespace feedline
