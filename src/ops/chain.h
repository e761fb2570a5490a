#pragma once

#include <feedline/op.h>

#include <cstdint>
#include <span>
#include <vector>

#include "ops/side_data.h"

namespace feedline {

class ImageOp;

/// The plan for a field's ops. Neighbouring image ops are fused into one stage, in which they only
/// describe their changes to an ImagePlan, so that the pixels are computed once, into their slot.
class Chain {
 public:
  /// Throws an OptionError if an op cannot take what the one before it gives.
  Chain(const Schema::Entry& input, Ops ops);

  const Ops& ops() const { return ops_; }
  const Feature& output() const { return stages_.back().output.value; }
  Motion motion() const { return motion_; }
  bool starts_on_canvas() const { return !stages_.front().fused.empty(); }

  /// Each op draws from its own fork of `random`, so fusing changes no draw. `trails` has one for
  /// each op, or is empty if all use that of `side`.
  void apply(const Tensor& input, const Random& random, Slot& output, SideData& side,
             std::span<Moves* const> trails = {}) const;

 private:
  struct Stage {
    /// Of the stage's first op: in `ops_`, and among all that the field has been through.
    std::size_t first;
    std::uint32_t place;
    /// Empty for an op that runs alone.
    std::vector<const ImageOp*> fused;
    Feature input;
    Schema::Entry output;
  };

  void run(const Stage& stage, const Tensor& input, const Random& random, Slot& output,
           SideData& side, std::span<Moves* const> trails) const;

  Ops ops_;
  Motion motion_;
  std::vector<Stage> stages_;
};

bool any_random(const Ops& ops);
bool any_uses_sample_rate(const Ops& ops);
std::string describe(const Ops& ops);

}  // namespace feedline
