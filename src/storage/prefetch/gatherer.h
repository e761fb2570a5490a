#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "platform/read_queue.h"
#include "storage/prefetch/read_plan.h"

namespace feedline::storage {

/// Gets many small records of local files at once, since for each a system call would cost as much
/// as the read. It takes them from resident copies, or else through io_uring. Readers find it in
/// their `Context`. What it cannot get at once is left to the ordinary reads, and so are all
/// errors. For one thread.
class Gatherer {
 public:
  static constexpr std::size_t kMostReads = 64;

  /// Replaces what it holds by the plan's small stretches, which are `share` of their dataset.
  void gather(const ReadPlan& plan, double share);
  /// Fills `out` and returns true if it holds those bytes.
  bool serve(const Blob& blob, std::int64_t offset, std::span<std::byte> out) const;

 private:
  struct Piece : platform::ReadQueue::Read {
    const Blob* blob;
    bool is_tried = false;
  };

  /// Finds piece `first`, and the later ones of its file, in that file's resident copy.
  void take_resident(std::size_t first);
  void forget(const Blob& blob);
  bool open_queue();
  /// Reads the pieces of up to `files` files, and returns the first piece that is left.
  std::size_t read_from(std::size_t first, int files);
  /// Queues piece `first`, and the later ones of its file.
  void queue(std::size_t first, int descriptor);

  std::unique_ptr<platform::ReadQueue> queue_;
  bool has_tried_to_open_ = false;
  std::vector<std::byte> memory_;
  std::vector<Piece> pieces_;
  /// Pieces are asked for in the order of the plan, so a search starts where the last one ended.
  mutable std::size_t current_ = 0;
};

}  // namespace feedline::storage
