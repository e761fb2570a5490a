#pragma once

#include <cstdint>
#include <vector>

#include "core/permutation.h"

namespace feedline {

/// The order of `Shuffle::blocks`: a permutation that takes no memory, and depends on the number of
/// ranks. Saved loader states depend on its exact output.
///
/// The dataset is cut into runs at places that change with the epoch. The runs are shuffled and
/// laid end to end, and each rank gets one piece of that line. It reads its piece at 32 places at
/// once: a window takes the next 32 samples from each, and hands them out shuffled.
///
/// For `Shuffle::chunks` the runs are the dataset's own chunks, and there are 16 such places.
class BlockOrder {
 public:
  static constexpr std::int64_t kCursors = 32;
  static constexpr std::int64_t kNeighbours = 32;
  static constexpr std::int64_t kWindow = kCursors * kNeighbours;
  /// A page of each column must stay in the chunk cache for each of them.
  static constexpr std::int64_t kChunkCursors = 16;

  /// `chunk_starts` are those of `Reader::chunk_starts`. Without any, it cuts runs of its own.
  BlockOrder(std::int64_t size, std::int64_t world_size, Random random,
             const std::vector<std::int64_t>& chunk_starts = {});

  std::int64_t operator()(std::int64_t position) const;
  /// How many of its rank's samples are left in the window of `position`, that one included.
  std::int64_t left_in_window(std::int64_t position) const {
    return kWindow - (position / world_size_ % kWindow);
  }

 private:
  struct Chunk {
    std::int64_t on_line;
    std::int64_t first_sample;
  };

  std::int64_t size_;
  std::int64_t world_size_;
  std::int64_t run_length_;
  std::int64_t shift_;
  Permutation runs_;
  Random windows_;
  std::vector<Chunk> chunks_;
};

}  // namespace feedline
