#pragma once

#include <feedline/reader.h>
#include <feedline/slot.h>

#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace feedline {

/// The result of a function that costs less for many inputs in one call, as a tokenizer does.
class BatchedValue final : public Pending {
 public:
  /// Returns a result for each input. It must not fail for one input alone.
  using Function = std::function<std::vector<Tensor>(std::span<const Tensor>)>;

  /// `function` outlives it, and `input` owns its memory.
  BatchedValue(const Function& function, Tensor input)
      : function_(&function), input_(std::move(input)) {}

  void write(Slot& slot) override { slot.set(std::move((*function_)({&input_, 1})[0])); }

 private:
  friend class BatchedValues;

  const Function* function_;
  Tensor input_;
};

/// Collects such values from the slots of many samples, to compute them together.
class BatchedValues {
 public:
  /// Empties a slot into `out`: now, or for such a value by the next `compute`.
  void take(Slot& slot, Tensor& out);
  void take_all(BatchedValues& other);

  bool empty() const { return waiting_.empty(); }
  /// More would save nothing, and keep other threads idle.
  bool is_full() const;
  void compute();

 private:
  struct Waiting {
    std::shared_ptr<BatchedValue> value;
    Tensor* out;
  };

  std::vector<Waiting> waiting_;
  std::size_t bytes_ = 0;
};

/// Gives `use` the values of each sample of a range, in order, but for those with a DataError.
void read_valid_samples(const Reader& reader, std::int64_t begin, std::int64_t end,
                        const std::function<void(std::int64_t, std::span<const Tensor>)>& use);

}  // namespace feedline
