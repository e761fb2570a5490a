#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "storage/prefetch/read_plan.h"

struct io_uring;

namespace feedline::storage {

class File;

/// Makes many small reads of local files in one system call, which for a tiny record costs as much
/// as the read. What it cannot get at once, or where io_uring is forbidden, is left to the ordinary
/// reads, and so are all errors. For one thread.
class Gatherer {
 public:
  static constexpr std::size_t kMostReads = 64;

  /// While it lives, `serve` on this thread answers from what was gathered.
  struct Loan {
    Loan() = default;
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan();
  };

  [[nodiscard]] Loan gather(const ReadPlan& plan);
  /// False unless the bytes have been gathered.
  static bool serve(const Blob& blob, std::int64_t offset, std::span<std::byte> out);

 private:
  struct Piece : ReadPlan::Stretch {
    std::byte* data;
    bool is_tried = false;
    bool has_arrived = false;
  };
  struct CloseRing {
    void operator()(io_uring* ring) const;
  };

  bool open_ring();
  /// Reads the pieces of up to `files` files, and returns the first piece that is left.
  std::size_t read_from(std::size_t first, int files);
  /// Queues piece `first`, and the later ones of its file.
  void queue(std::size_t first, const File& file);
  void submit();

  std::unique_ptr<io_uring, CloseRing> ring_;
  bool is_unsupported_ = false;
  std::vector<std::byte> memory_;
  std::vector<Piece> pieces_;
  std::size_t current_ = 0;
};

}  // namespace feedline::storage
