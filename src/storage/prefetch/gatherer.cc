#include "storage/prefetch/gatherer.h"

#include <feedline/error.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "storage/blob.h"
#include "storage/local/file.h"

namespace feedline::storage {
namespace {

// Past this, the second copy costs more than the system call that it saves.
constexpr std::int64_t kLargestPiece = 8192;
constexpr int kMostHeldFiles = 8;
// Further on, the processor's own prefetcher has caught up.
constexpr std::size_t kPrefetchedBytes = 1024;

}  // namespace

bool Gatherer::open_queue() {
  if (!std::exchange(has_tried_to_open_, true)) queue_ = platform::ReadQueue::open(kMostReads);
  return queue_ != nullptr;
}

void Gatherer::gather(const ReadPlan& plan, double share) {
  pieces_.clear();
  current_ = 0;
  if (plan.stretches().size() < 2) return;
  memory_.resize(kMostReads * kLargestPiece);
  std::span<std::byte> free = memory_;
  std::int64_t bytes = 0;
  for (const auto& [blob, offset, size] : plan.stretches()) {
    bytes += size;
    if (size > kLargestPiece || pieces_.size() == kMostReads) continue;
    pieces_.push_back({{offset, free.first(size)}, blob});
    free = free.subspan(size);
  }
  // A copy of a small part of a dataset would take memory, and save next to no time.
  if (static_cast<double>(bytes) <= share * ResidentCopy::kBudgetBytes) {
    for (std::size_t first = 0; first < pieces_.size(); ++first) take_resident(first);
  }
  if (std::ranges::all_of(pieces_, &Piece::is_tried) || !open_queue()) return;
  // Few files at a time, since each needs a descriptor until its reads are done.
  for (std::size_t next = 0; next < pieces_.size() && queue_;)
    next = read_from(next, kMostHeldFiles);
}

void Gatherer::take_resident(std::size_t first) {
  const Blob& blob = *pieces_[first].blob;
  if (pieces_[first].is_tried || blob.remote() != nullptr ||
      !blob.resident_copy().reserve(blob.size()))
    return;
  try {
    // This also notices a file that has changed since it was copied.
    blob.with_file([&](const LocalFile& file) {
      for (Piece& piece : std::span(pieces_).subspan(first)) {
        if (piece.blob != &blob) continue;
        piece.is_tried = true;
        piece.out = blob.resident_copy().find(file, piece.offset, std::ssize(piece.out));
        piece.has_succeeded = !piece.out.empty();
        for (std::size_t at = 0; at < std::min(piece.out.size(), kPrefetchedBytes); at += 64)
          __builtin_prefetch(&piece.out[at], 0, 2);
      }
    });
  } catch (const Error&) {
    forget(blob);
  }
}

void Gatherer::forget(const Blob& blob) {
  // The ordinary read meets the same error, and can name the sample.
  for (Piece& piece : pieces_) piece.has_succeeded &= piece.blob != &blob;
}

// NOLINTNEXTLINE(misc-no-recursion): at most kMostHeldFiles deep.
std::size_t Gatherer::read_from(std::size_t first, int files) {
  while (first < pieces_.size() && pieces_[first].is_tried) ++first;
  if (first == pieces_.size() || files == 0) {
    if (!queue_->submit()) queue_.reset();
    return first;
  }
  const Blob* blob = pieces_[first].blob;
  std::optional<std::size_t> next;
  try {
    blob->with_file([&](const LocalFile& file) {
      queue(first, file.descriptor());
      next = read_from(first + 1, files - 1);
    });
  } catch (const Error&) {
    forget(*blob);
  }
  return next ? *next : read_from(first + 1, files - 1);
}

void Gatherer::queue(std::size_t first, int descriptor) {
  for (Piece& piece : std::span(pieces_).subspan(first)) {
    if (piece.blob != pieces_[first].blob || piece.is_tried) continue;
    piece.is_tried = true;
    queue_->add(descriptor, piece);
  }
}

bool Gatherer::serve(const Blob& blob, std::int64_t offset, std::span<std::byte> out) const {
  for (std::size_t i = current_; i < pieces_.size(); ++i) {
    const Piece& piece = pieces_[i];
    const std::int64_t within = offset - piece.offset;
    if (piece.blob != &blob || within < 0 || within + std::ssize(out) > std::ssize(piece.out))
      continue;
    current_ = i;
    if (piece.has_succeeded) std::copy_n(piece.out.data() + within, out.size(), out.data());
    return piece.has_succeeded;
  }
  return false;
}

}  // namespace feedline::storage
