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

BlockOrder::BlockOrder(std::int64_t size, std::int64_t world_size, Random random,
                       const std::vector<std::int64_t>& chunk_starts)
    : size_(size),
      world_size_(world_size),
      run_length_(
          std::clamp(size / world_size / kCursors / kRunsPerCursor, kNeighbours, kLongestBlock)),
      shift_(random.fork_named("shift").below(std::max<std::int64_t>(size, 1))),
      runs_(size / run_length_, random.fork_named("runs")),
      windows_(random.fork_named("windows")) {
  if (chunk_starts.empty()) return;
  const std::int64_t count = std::ssize(chunk_starts);
  const Permutation order(count, random.fork_named("chunks"));
  for (std::int64_t nth = 0, on_line = 0; nth < count; ++nth) {
    const std::int64_t chunk = order(nth);
    chunks_.push_back({on_line, chunk_starts[chunk]});
    on_line += (chunk + 1 < count ? chunk_starts[chunk + 1] : size) - chunk_starts[chunk];
  }
}

std::int64_t BlockOrder::operator()(std::int64_t position) const {
  const std::int64_t rank = position % world_size_;
  const std::int64_t piece = start_of(rank, world_size_, size_);
  const std::int64_t piece_length = start_of(rank + 1, world_size_, size_) - piece;

  const std::int64_t nth = position / world_size_;
  const std::int64_t window = nth - (nth % kWindow);
  const Permutation within(std::min(kWindow, piece_length - window),
                           windows_.fork(rank).fork(window));
  const std::int64_t taken = window + within(nth - window);
  const std::int64_t cursors = chunks_.empty() ? kCursors : kChunkCursors;
  const std::int64_t on_line =
      piece + start_of(taken % cursors, cursors, piece_length) + (taken / cursors);
  if (!chunks_.empty()) {
    // Without the shift, a dataset of one chunk would be read at the same places in every epoch.
    const std::int64_t shifted = (on_line + shift_) % size_;
    const Chunk& chunk =
        *std::prev(std::ranges::upper_bound(chunks_, shifted, {}, &Chunk::on_line));
    return chunk.first_sample + shifted - chunk.on_line;
  }

  // What is left over after the whole runs stays at the line's end.
  const std::int64_t run = on_line / run_length_;
  const std::int64_t moved = run < size_ / run_length_ ? runs_(run) : run;
  return ((moved * run_length_) + (on_line % run_length_) + shift_) % size_;
}

}  // namespace feedline
