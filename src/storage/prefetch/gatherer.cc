#include "storage/prefetch/gatherer.h"

#include <feedline/error.h>
#include <liburing.h>
#include <sys/uio.h>

#include <algorithm>
#include <cerrno>
#include <optional>

#include "storage/blob.h"

namespace feedline::storage {
namespace {

// Past this, the second copy costs more than the system call that it saves.
constexpr std::int64_t kLargestPiece = 8192;
constexpr int kMostHeldFiles = 8;

thread_local Gatherer* lender = nullptr;

}  // namespace

Gatherer::Loan::~Loan() { lender = nullptr; }

void Gatherer::CloseRing::operator()(io_uring* ring) const {
  io_uring_queue_exit(ring);
  delete ring;
}

bool Gatherer::open_ring() {
  if (!ring_ && !is_unsupported_) {
    auto ring = std::make_unique<io_uring>();
    is_unsupported_ = io_uring_queue_init(kMostReads, ring.get(), 0) != 0;
    if (!is_unsupported_) ring_.reset(ring.release());
    memory_.resize(kMostReads * kLargestPiece);
  }
  return !is_unsupported_;
}

Gatherer::Loan Gatherer::gather(const ReadPlan& plan) {
  if (plan.stretches().size() < 2 || !open_ring()) return {};
  pieces_.clear();
  current_ = 0;
  std::byte* free = memory_.data();
  for (const ReadPlan::Stretch& stretch : plan.stretches()) {
    if (stretch.size > kLargestPiece || pieces_.size() == kMostReads) continue;
    pieces_.push_back({stretch, free});
    free += stretch.size;
  }
  // Few files at a time, since each needs a descriptor until its reads are done.
  for (std::size_t next = 0; next < pieces_.size() && !is_unsupported_;)
    next = read_from(next, kMostHeldFiles);
  lender = this;
  return {};
}

// NOLINTNEXTLINE(misc-no-recursion): at most kMostHeldFiles deep.
std::size_t Gatherer::read_from(std::size_t first, int files) {
  while (first < pieces_.size() && pieces_[first].is_tried) ++first;
  if (first == pieces_.size() || files == 0) {
    submit();
    return first;
  }
  const Blob* blob = pieces_[first].blob;
  std::optional<std::size_t> next;
  try {
    blob->with_file([&](const File& file) {
      queue(first, file);
      next = read_from(first + 1, files - 1);
    });
  } catch (const Error&) {
    // The ordinary read meets the same error, and can name the sample.
    for (Piece& piece : pieces_) piece.has_arrived &= piece.blob != blob;
  }
  return next ? *next : read_from(first + 1, files - 1);
}

void Gatherer::queue(std::size_t first, const File& file) {
  for (Piece& piece : std::span(pieces_).subspan(first)) {
    if (piece.blob != pieces_[first].blob) continue;
    piece.is_tried = true;
    io_uring_sqe* request = io_uring_get_sqe(ring_.get());
    io_uring_prep_read(request, file.descriptor(), piece.data, piece.size, piece.offset);
    request->rw_flags = RWF_NOWAIT;
    io_uring_sqe_set_data(request, &piece);
  }
}

void Gatherer::submit() {
  const int queued = static_cast<int>(io_uring_sq_ready(ring_.get()));
  const int submitted = queued == 0 ? 0 : io_uring_submit(ring_.get());
  is_unsupported_ = submitted != queued;
  for (int left = submitted; left > 0;) {
    io_uring_cqe* result = nullptr;
    if (io_uring_wait_cqe(ring_.get(), &result) != 0) continue;
    Piece& piece = *static_cast<Piece*>(io_uring_cqe_get_data(result));
    piece.has_arrived = result->res == piece.size;
    // Some file systems cannot promise not to wait.
    is_unsupported_ |= result->res == -EOPNOTSUPP || result->res == -EINVAL;
    io_uring_cqe_seen(ring_.get(), result);
    --left;
  }
}

bool Gatherer::serve(const Blob& blob, std::int64_t offset, std::span<std::byte> out) {
  Gatherer* self = lender;
  if (self == nullptr) return false;
  // Pieces are asked for in the order of the plan.
  for (std::size_t i = self->current_; i < self->pieces_.size(); ++i) {
    const Piece& piece = self->pieces_[i];
    const std::int64_t within = offset - piece.offset;
    if (piece.blob != &blob || within < 0 || within + std::ssize(out) > piece.size) continue;
    self->current_ = i;
    if (piece.has_arrived) std::copy_n(piece.data + within, out.size(), out.data());
    return piece.has_arrived;
  }
  return false;
}

}  // namespace feedline::storage
