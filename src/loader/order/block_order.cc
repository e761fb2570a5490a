#include "loader/order/block_order.h"

#include <algorithm>

namespace feedline {
namespace {

// Several usual shards, so that few of those that a rank indexes are shared with another.
constexpr std::int64_t kLongestBlock = 65536;
constexpr std::int64_t kRunsPerCursor = 2;

/// Where the nth of `parts` starts, if they share `total` as evenly as can be.
std::int64_t start_of(std::int64_t nth, std::int64_t parts, std::int64_t total) {
  return (nth * (total / parts)) + std::min(nth, total % parts);
}

}  // namespace

BlockOrder::BlockOrder(std::int64_t size, std::int64_t world_size, Random random)
    : size_(size),
      world_size_(world_size),
      run_length_(
          std::clamp(size / world_size / kCursors / kRunsPerCursor, kNeighbours, kLongestBlock)),
      shift_(random.fork_named("shift").below(std::max<std::int64_t>(size, 1))),
      runs_(size / run_length_, random.fork_named("runs")),
      windows_(random.fork_named("windows")) {}

std::int64_t BlockOrder::operator()(std::int64_t position) const {
  const std::int64_t rank = position % world_size_;
  const std::int64_t piece = start_of(rank, world_size_, size_);
  const std::int64_t piece_length = start_of(rank + 1, world_size_, size_) - piece;

  const std::int64_t nth = position / world_size_;
  const std::int64_t window = nth - (nth % kWindow);
  const Permutation within(std::min(kWindow, piece_length - window),
                           windows_.fork(rank).fork(window));
  const std::int64_t taken = window + within(nth - window);
  const std::int64_t on_line =
      piece + start_of(taken % kCursors, kCursors, piece_length) + (taken / kCursors);

  // What is left over after the whole runs stays at the line's end.
  const std::int64_t run = on_line / run_length_;
  const std::int64_t moved = run < size_ / run_length_ ? runs_(run) : run;
  return ((moved * run_length_) + (on_line % run_length_) + shift_) % size_;
}

}  // namespace feedline
