#include "core/table.h"

#include <unistd.h>

#include <algorithm>

#include "core/error.h"
#include "core/settings.h"

namespace feedline {
namespace {

constexpr std::size_t kPrefetchBytes = 1024;
constexpr std::size_t kCacheLine = 64;

}  // namespace

Tensor allocate_stacked(DType dtype, const Shape& shape, BufferPool& pool) {
  static const std::size_t machine_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(shape.elements(), item_size(dtype), &bytes) || bytes > machine_bytes) {
    fail<Error>("{} {} does not fit in this machine's {} MiB of memory", to_string(dtype),
                to_string(shape), machine_bytes >> 20);
  }
  std::shared_ptr<void> memory = pool.acquire(bytes);
  const std::span data(static_cast<std::byte*>(memory.get()), bytes);
  return {dtype, shape, data, std::move(memory)};
}

Table::Table(const Schema& schema, std::int64_t rows, BufferPool& pool)
    : Table(schema, rows,
            [&](DType dtype, const Shape& shape) { return allocate_stacked(dtype, shape, pool); }) {
}

Table::Table(const Schema& schema, std::int64_t rows, const Allocate& allocate,
             std::vector<std::size_t> ragged)
    : schema_(schema), ragged_(std::move(ragged)) {
  columns_.reserve(schema.size());
  row_bytes_.reserve(schema.size());
  for (const auto& [name, feature] : schema) {
    const bool is_ragged = std::ranges::count(ragged_, columns_.size()) > 0;
    if (feature.is_fixed() && feature.device.kind == Device::Kind::cpu && !is_ragged) {
      row_bytes_.push_back(
          checked_sample_bytes(feature.shape.elements(), item_size(feature.dtype)));
      columns_.emplace_back(allocate(feature.dtype, feature.shape.with_front(rows)));
    } else {
      row_bytes_.push_back(0);
      columns_.emplace_back(std::vector<Tensor>(rows));
    }
  }
}

void Table::accept_pending(std::size_t field, PendingType type) {
  pending_[field] = {type,
                     std::vector<std::shared_ptr<Pending>>(std::get<1>(columns_[field]).size())};
}

std::shared_ptr<Pending> Table::take_pending(std::size_t field, std::int64_t row) {
  return std::exchange(pending_.at(field).rows[row], nullptr);
}

Table::Writer::Writer(Table& table)
    : table_(table), slots_(table.schema_.begin(), table.schema_.end()) {
  pointers_.reserve(slots_.size());
  for (Slot& slot : slots_) pointers_.push_back(&slot);
  for (const std::size_t field : table.ragged_) slots_[field].admit_any_extents();
}

void Table::Writer::read(const Reader& reader, std::int64_t index, const Context& context,
                         std::int64_t row) {
  for (std::size_t field = 0; field < slots_.size(); ++field) {
    const auto* stacked = std::get_if<Tensor>(&table_.columns_[field]);
    const std::size_t bytes = table_.row_bytes_[field];
    const std::span<std::byte> memory =
        stacked != nullptr ? stacked->bytes().subspan(row * bytes, bytes) : std::span<std::byte>();
    // For a small record, the misses on its row then overlap with the read.
    for (std::size_t at = 0; at < std::min(bytes, kPrefetchBytes); at += kCacheLine)
      __builtin_prefetch(&memory[at], 1);
    slots_[field].reset(memory);
    if (stacked == nullptr) slots_[field].accept_pending(&typeid(BatchedValue));
  }
  for (const auto& [field, column] : table_.pending_) slots_[field].accept_pending(column.type);
  reader.read(index, context, pointers_);
  for (const Slot& slot : slots_) slot.require_filled();
  for (std::size_t field = 0; field < slots_.size(); ++field) {
    auto* list = std::get_if<std::vector<Tensor>>(&table_.columns_[field]);
    if (list == nullptr) continue;
    if (const auto found = table_.pending_.find(field); found != table_.pending_.end()) {
      const auto& pending = found->second.rows[row] = slots_[field].take_pending();
      (*list)[row] = pending ? Tensor() : slots_[field].take();
    } else {
      batched_.take(slots_[field], (*list)[row]);
    }
  }
  if (batched_.is_full()) batched_.compute();
}

void Table::Writer::hand_over() {
  if (batched_.empty()) return;
  {
    const std::scoped_lock lock(*table_.batched_mutex_);
    table_.batched_.take_all(batched_);
    if (table_.batched_.is_full()) batched_.take_all(table_.batched_);
  }
  batched_.compute();
}

}  // namespace feedline
