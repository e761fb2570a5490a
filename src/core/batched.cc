#include "core/batched.h"

#include <feedline/error.h>

#include <algorithm>
#include <map>

namespace feedline {
namespace {

constexpr std::size_t kMostBatchedBytes = 64 << 10;
constexpr std::size_t kMostBatchedValues = 1024;
/// Of the other fields of samples that wait for a batched value.
constexpr std::size_t kMostHeldBytes = 8 << 20;

}  // namespace

void BatchedValues::take(Slot& slot, Tensor& out) {
  std::shared_ptr<BatchedValue> value = slot.take_pending<BatchedValue>();
  out = value ? Tensor() : slot.take();
  if (!value) return;
  bytes_ += value->input_.bytes().size();
  waiting_.push_back({std::move(value), &out});
}

void BatchedValues::take_all(BatchedValues& other) {
  std::ranges::move(std::exchange(other.waiting_, {}), std::back_inserter(waiting_));
  bytes_ += std::exchange(other.bytes_, 0);
}

bool BatchedValues::is_full() const {
  return bytes_ >= kMostBatchedBytes || waiting_.size() >= kMostBatchedValues;
}

void BatchedValues::compute() {
  bytes_ = 0;
  for (std::vector<Waiting> left = std::exchange(waiting_, {}); !left.empty();) {
    const BatchedValue::Function* function = left[0].value->function_;
    const auto alike = std::ranges::stable_partition(
        left, [&](const Waiting& one) { return one.value->function_ != function; });
    std::vector<Tensor> inputs;
    for (const Waiting& one : alike) inputs.push_back(std::move(one.value->input_));
    std::vector<Tensor> results = (*function)(inputs);
    for (std::size_t i = 0; i < results.size(); ++i)
      *alike[static_cast<std::ptrdiff_t>(i)].out = std::move(results[i]);
    left.erase(alike.begin(), alike.end());
  }
}

void read_valid_samples(const Reader& reader, std::int64_t begin, std::int64_t end,
                        const std::function<void(std::int64_t, std::span<const Tensor>)>& use) {
  std::vector<Slot> slots(reader.schema().begin(), reader.schema().end());
  std::vector<Slot*> row;
  row.reserve(slots.size());
  for (Slot& slot : slots) row.push_back(&slot);
  BatchedValues batched;
  std::map<std::int64_t, std::vector<Tensor>> held;
  std::size_t held_bytes = 0;
  const auto flush = [&] {
    batched.compute();
    for (const auto& [index, values] : std::exchange(held, {})) use(index, values);
    held_bytes = 0;
  };
  for (std::int64_t index = begin; index < end; ++index) {
    for (Slot& slot : slots) {
      slot.reset();
      slot.accept_pending(&typeid(BatchedValue));
    }
    try {
      reader.read(index, {.position = index}, row);
    } catch (const DataError&) {
      continue;
    }
    std::vector<Tensor>& values = held[index] = std::vector<Tensor>(slots.size());
    for (std::size_t field = 0; field < slots.size(); ++field) {
      batched.take(slots[field], values[field]);
      held_bytes += values[field].bytes().size();
    }
    if (batched.empty() || batched.is_full() || held_bytes > kMostHeldBytes) flush();
  }
  flush();
}

}  // namespace feedline
