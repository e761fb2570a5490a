#pragma once

#include <feedline/slot.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <span>

namespace feedline::table {

/// One field of a run of rows. If a shuffle keeps decoding their pages because the chunk cache
/// cannot hold them, and the rows are short, they are written to the disk cache, where each costs
/// one small read. Thread-safe.
class Spill {
 public:
  static constexpr std::int64_t kRows = 65536;

  /// Writes the field of the nth row to a slot.
  using ReadRow = std::function<void(std::int64_t nth, Slot& slot)>;

  Spill() = default;
  Spill(const Spill&) = delete;
  Spill& operator=(const Spill&) = delete;
  ~Spill();

  bool is_written() const { return entry_.load(std::memory_order_relaxed) != nullptr; }
  /// False if the caller must read the row from its pages.
  bool read(std::int64_t nth, Slot& slot) const;

  /// Counts a row that was read from its pages, of which those in `misses` had to be decoded.
  /// Returns true to one caller, once, who should then call `write`.
  bool count_read(std::int64_t nth, std::span<const std::uint64_t> misses, std::int64_t rows);

  /// Does nothing if the rows are long, the cache cannot be written, or `room` runs out. It takes
  /// what it uses from `room`. `key` covers all that the values depend on.
  void write(std::uint64_t key, const Schema::Entry& field, std::int64_t rows,
             const ReadRow& read_row, std::atomic<std::int64_t>& room);

 private:
  class Entry;

  std::atomic<const Entry*> entry_ = nullptr;
  std::atomic<std::int64_t> rows_read_ = 0;
  // Guarded by the class's fork-safe mutex.
  std::set<std::uint64_t> decoded_;
  std::int64_t repeats_ = 0;
  bool is_due_ = false;
};

}  // namespace feedline::table
