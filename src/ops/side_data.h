#pragma once

#include <feedline/op.h>

#include "media/image/moves.h"

namespace feedline {

/// What a sample's value carries through its ops, for the fields that depend on it.
struct SideData {
  /// Null if no annotation follows.
  Moves* trail = nullptr;
  bool tracks_rate = false;
  /// In hertz; 0 if it is not known.
  double sample_rate = 0;
};

/// An op that reads or changes the side data.
class SideDataOp : public Op {
 public:
  virtual void apply_with(const Tensor& input, Random random, Slot& output,
                          SideData& side) const = 0;
  virtual bool uses_sample_rate() const = 0;

  void apply(const Tensor& input, Random random, Slot& output) const final {
    SideData side;
    apply_with(input, random, output, side);
  }
};

/// Stands in `Feature::rate_field` until the map has chosen a field for the rate.
inline constexpr const char* kRateField = "sample_rate";

}  // namespace feedline
