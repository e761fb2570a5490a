#pragma once

#include <feedline/export.h>
#include <feedline/random.h>
#include <feedline/schema.h>
#include <feedline/slot.h>
#include <feedline/step.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace feedline {

/// What an op may do to the positions of an image's pixels. `Dataset::map` decides from it which
/// annotations must move too, or that they cannot.
struct Motion {
  /// Applies, or leaves out, an EXIF orientation.
  bool orients = false;
  /// Changes where pixels lie.
  bool moves = false;
  /// May cut objects off.
  bool crops = false;
  /// May swap left and right.
  bool mirrors = false;
  /// Moves pixels in a way that annotations cannot follow. An op of your own that moves pixels in
  /// `apply` sets this alone. To take annotations along, derive from `image::GeometricOp`.
  bool untracked = false;

  Motion operator|(const Motion& other) const {
    return {orients || other.orients, moves || other.moves, crops || other.crops,
            mirrors || other.mirrors, untracked || other.untracked};
  }
  bool operator==(const Motion&) const = default;
};

class Dataset;
class Op;
struct OpSite;

using OpPtr = std::shared_ptr<const Op>;
using Ops = std::vector<OpPtr>;

/// Turns one value of a field into another; see `Dataset::map`. For several fields, write a `Step`.
/// An op is immutable, may be used in many datasets, and is called from many threads at once.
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

  /// Returns the feature of the op's results for values of the feature `input`. Throws an
  /// OptionError if the op cannot take such values. It reads no data.
  virtual Feature output(const Feature& input) const = 0;

  /// Writes the result for `input` to `output`. It must leave `input` unchanged, and draw from
  /// `random` alone. Bad data is a DataError, to which the caller adds the file.
  virtual void apply(const Tensor& input, Random random, Slot& output) const = 0;

  /// Returns whether `apply` draws from `random`. By default, false.
  virtual bool is_random() const;
  /// Returns what the op may do to an image of the feature `input`. By default, nothing.
  virtual Motion motion(const Feature& input) const;

  /// Called once by `map`, before `output`, for an op that must first see some data. `input`
  /// returns a dataset whose only field is what the op will get. The result takes this op's place,
  /// unless it is null, which is the default. May throw to refuse the dataset.
  virtual OpPtr specialized(const std::function<Dataset()>& input) const;
  /// Returns one op that does the work of this one and then of `next`, or by default null.
  virtual OpPtr fused_with(const Op& next) const;

  // For Feedline's own ops.

  /// Returns the text of its step's `explain`. By default, `describe`.
  virtual std::string explain() const;
  /// Returns whether the op looks at its image's boxes. By default, false.
  virtual bool reads_boxes() const;
  /// Returns whether the op's step reads or changes each sample's audio rate. By default, false.
  virtual bool uses_sample_rate() const;
  /// Returns the other fields that the op's step reads and writes, with the features that they get.
  /// `fields` has those from before. Throws an OptionError if one does not fit. By default, none.
  virtual Schema other_outputs(const Schema& fields) const;
  /// Returns the step that runs the op, which must outlive it. By default that calls `apply`.
  virtual StepPtr step(const OpSite& site) const;

 private:
  friend struct OpDefinition;

  std::string description_;
};

/// Returns an op that applies all of `ops` with probability `p`, and otherwise none. Throws an
/// OptionError if `ops` is empty or `p` is not between 0 and 1.
FEEDLINE_API OpPtr random_apply(Ops ops, double p = 0.5);

/// Returns an op that applies the ops of one of `branches`, which may be empty. `p` has a weight
/// for each branch, and by default they are equal. Throws an OptionError if there is no branch, or
/// the weights do not fit.
FEEDLINE_API OpPtr random_choice(std::vector<Ops> branches, std::vector<double> p = {});

}  // namespace feedline
