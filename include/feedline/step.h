#pragma once

#include <feedline/export.h>
#include <feedline/random.h>
#include <feedline/reader.h>
#include <feedline/schema.h>
#include <feedline/slot.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

namespace feedline {

/// Computes some fields of a sample from others. `Dataset::map` takes one, and makes one of each
/// op. A step is immutable, and its methods are called from many threads at once.
class FEEDLINE_API Step {
 public:
  /// Which sample a step runs on. Valid during the call that gets it.
  struct Call {
    /// In the dataset that was mapped.
    std::int64_t index;
    const Context& context;
    /// For a step that `shares_work`: how many steps of the plan are alike and read the same value,
    /// itself among them.
    int twins = 1;
    /// If there are several: a place for what they share, which starts empty for each sample.
    std::shared_ptr<void>* shared = nullptr;
  };

  /// How a step's work is joined with that of its neighbours, even across views.
  struct Fusion {
    /// Its first input may be a pending value of this class.
    PendingType takes = nullptr;
    /// It writes its first output as a pending value of this class.
    PendingType gives = nullptr;
    /// The step only picks elements, and leaves pending inputs in their slots. So the two classes
    /// hold for all of its fields, and even for those that other steps read.
    bool only_picks = false;
  };

  /// `inputs` are the fields that the step reads, with the types and shapes that it can take.
  /// `outputs` are those that it writes, at least one. An output replaces the field of its name, or
  /// is added after the others.
  Step(Schema inputs, Schema outputs) : inputs_(std::move(inputs)), outputs_(std::move(outputs)) {}
  Step(const Step&) = delete;
  Step& operator=(const Step&) = delete;
  virtual ~Step();

  const Schema& inputs() const { return inputs_; }
  const Schema& outputs() const { return outputs_; }

  /// Returns the step's name and every argument that affects its result. The text keys
  /// `cache("disk")`.
  virtual std::string describe() const = 0;
  /// Returns the step's line in `Dataset::explain`, which may add how it runs on this machine. By
  /// default, `describe`.
  virtual std::string explain() const;

  /// Fills each slot of `outputs` that is not null; at least one is not. Both rows are in the order
  /// of the constructor's arguments. The step must leave the values of `inputs` unchanged, and draw
  /// from `random` alone. Bad data is a DataError, to which the caller adds the file.
  virtual void run(Row inputs, Row outputs, Random random, const Call& call) const = 0;

  /// Returns whether `run` draws from `random`. By default, false.
  virtual bool is_random() const;
  /// Returns whether `run` needs input number `input` to fill `outputs`. If not, that input is not
  /// computed for it, and its slot is null. By default, true.
  virtual bool needs(std::size_t input, Row outputs, const Call& call) const;
  /// By default, a step takes and gives computed values only.
  virtual Fusion fusion() const;
  /// Returns whether steps like this one can save work by knowing of each other, through
  /// `Call::shared`. That must not change their results. By default, false.
  virtual bool shares_work() const;

 private:
  Schema inputs_;
  Schema outputs_;
};

using StepPtr = std::shared_ptr<const Step>;

}  // namespace feedline
