#pragma once

#include <feedline/export.h>
#include <feedline/random.h>
#include <feedline/schema.h>
#include <feedline/slot.h>

#include <memory>
#include <string>
#include <vector>

namespace feedline {

/// What an op may do to where an image's pixels lie.
struct Motion {
  /// Applies, or leaves out, an EXIF orientation.
  bool orients = false;
  bool moves = false;
  bool crops = false;
  bool mirrors = false;
  /// Moves pixels in a way that annotations cannot follow. An op of your own that moves pixels
  /// sets this alone.
  bool untracked = false;

  Motion operator|(const Motion& other) const {
    return {orients || other.orients, moves || other.moves, crops || other.crops,
            mirrors || other.mirrors, untracked || other.untracked};
  }
  bool operator==(const Motion&) const = default;
};

/// One step of `Dataset::map`. Immutable; `apply` is called from many threads at once.
class FEEDLINE_API Op {
 public:
  Op() = default;
  Op(const Op&) = delete;
  Op& operator=(const Op&) = delete;
  virtual ~Op();

  /// Returns the op's name and every argument that affects its result. It keys `cache("disk")`.
  /// An op that an `OpDefinition` made gets this from its option table. Any other op must override
  /// it; otherwise it throws an OptionError.
  virtual std::string describe() const;
  /// What the op makes of a field. Throws an OptionError if it cannot take it.
  virtual Feature output(const Feature& input) const = 0;
  /// Must leave `input` unchanged, and draw from `random` alone.
  virtual void apply(const Tensor& input, Random random, Slot& output) const = 0;
  virtual bool is_random() const;
  /// By default, none.
  virtual Motion motion(const Feature& input) const;

 private:
  friend struct OpDefinition;

  std::string description_;
};

using OpPtr = std::shared_ptr<const Op>;
using Ops = std::vector<OpPtr>;

/// Applies all of `ops` with probability `p`, and otherwise none.
FEEDLINE_API OpPtr random_apply(Ops ops, double p = 0.5);

}  // namespace feedline
