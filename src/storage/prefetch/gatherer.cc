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

}  // namespace

bool Gatherer::open_queue() {
  if (!std::exchange(has_tried_to_open_, true)) {
    queue_ = platform::ReadQueue::open(kMostReads);
    if (queue_) memory_.resize(kMostReads * kLargestPiece);
  }
  return queue_ != nullptr;
}

void Gatherer::gather(const ReadPlan& plan) {
  pieces_.clear();
  current_ = 0;
  if (plan.stretches().size() < 2 || !open_queue()) return;
  std::span<std::byte> free = memory_;
  for (const auto& [blob, offset, size] : plan.stretches()) {
    if (size > kLargestPiece || pieces_.size() == kMostReads) continue;
    pieces_.push_back({{offset, free.first(size)}, blob});
    free = free.subspan(size);
  }
  // Few files at a time, since each needs a descriptor until its reads are done.
  for (std::size_t next = 0; next < pieces_.size() && queue_;)
    next = read_from(next, kMostHeldFiles);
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
    // The ordinary read meets the same error, and can name the sample.
    for (Piece& piece : pieces_) piece.has_succeeded &= piece.blob != blob;
  }
  return next ? *next : read_from(first + 1, files - 1);
}

void Gatherer::queue(std::size_t first, int descriptor) {
  for (Piece& piece : std::span(pieces_).subspan(first)) {
    if (piece.blob != pieces_[first].blob) continue;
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
