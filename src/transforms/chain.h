#pragma once

#include <feedline/op.h>

#include <cstdint>
#include <vector>

namespace feedline {

class ImageOp;
struct Trail;

/// The plan for a field's ops. Neighbouring image ops are fused into one stage, in which they only
/// describe their changes to a Canvas, so that the pixels are computed once, into their slot.
class Chain {
 public:
  /// Where ops [first, end) note how they move the picture.
  struct Tracing {
    Trail* trail;
    std::size_t first = 0;
    std::size_t end = SIZE_MAX;

    Trail* of(std::size_t op) const { return op >= first && op < end ? trail : nullptr; }
  };

  /// Throws an OptionError if an op cannot take what the one before it gives.
  Chain(const Schema::Entry& input, Ops ops);

  const Ops& ops() const { return ops_; }
  const Feature& output() const { return stages_.back().output.value; }
  bool starts_on_canvas() const { return !stages_.front().fused.empty(); }

  /// Each op draws from its own fork of `random`, so fusing changes no draw.
  void apply(const Tensor& input, const Random& random, Slot& output, const Tracing& tracing) const;

 private:
  struct Stage {
    /// Of the stage's first op: in `ops_`, and among all that the field has been through.
    std::size_t first;
    std::uint32_t place;
    /// Empty for an op that runs alone.
    std::vector<const ImageOp*> fused;
    Schema::Entry output;
  };

  void run(const Stage& stage, const Tensor& input, const Random& random, Slot& output,
           const Tracing& tracing) const;

  Ops ops_;
  std::vector<Stage> stages_;
};

bool any_random(const Ops& ops);
std::string describe(const Ops& ops);

}  // namespace feedline
