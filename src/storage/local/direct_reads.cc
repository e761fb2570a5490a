#include "storage/local/direct_reads.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <map>

#include "core/fork.h"
#include "core/hash.h"
#include "platform/files.h"
#include "storage/local/file.h"
#include "storage/local/file_layer.h"

namespace feedline::storage {
namespace {

// Offsets, lengths and memory must be multiples of the disk's block.
constexpr std::int64_t kAlignment = 4096;

struct Piece {
  std::shared_ptr<const std::byte> bytes;
  std::int64_t size;
  const DirectReads* owner;
};

/// By a file's version and an offset. Guarded by the mutex of `Piece`.
using PieceMap = std::multimap<std::pair<std::uint64_t, std::int64_t>, Piece>;

PieceMap& all_pieces() {
  static auto* const pieces = new PieceMap;
  return *pieces;
}

// Spares ordinary reads the lock.
std::atomic<bool> has_no_pieces = true;

/// 0 if it cannot be told.
std::uint64_t version_of(int descriptor) {
  struct stat file{};
  if (fstat(descriptor, &file) != 0) return 0;
  const platform::FileTimes times = platform::times_of(file);
  return Hash().add(file.st_dev).add(file.st_ino).add(times.size).add(times.modified_ns).value();
}

}  // namespace

DirectReads::~DirectReads() {
  // Their memory is released outside the lock, since that takes another.
  std::vector<PieceMap::node_type> removed;
  const std::scoped_lock lock(fork_safe_mutex<Piece>());
  for (const auto& place : places_) {
    const auto [first, last] = all_pieces().equal_range(place);
    removed.push_back(all_pieces().extract(
        std::find_if(first, last, [&](const auto& entry) { return entry.second.owner == this; })));
  }
  has_no_pieces = all_pieces().empty();
}

std::shared_ptr<std::byte> DirectReads::allocate(std::int64_t bytes) {
  const std::scoped_lock lock(arena_mutex_);
  return arena_.allocate(bytes);
}

bool DirectReads::read(const LocalFile& file, std::int64_t offset, std::int64_t size) {
  const platform::Descriptor direct(file_layer().open(file.path(), O_RDONLY | platform::kDirectIo));
  const std::uint64_t version = direct ? version_of(direct.get()) : 0;
  if (version == 0) return false;
  const std::int64_t end = (offset + size + kAlignment - 1) / kAlignment * kAlignment;
  for (std::int64_t at = offset - (offset % kAlignment); at < end; at += kLongestPiece) {
    const std::int64_t length = std::min(kLongestPiece, end - at);
    const std::shared_ptr<std::byte> memory = allocate(length);
    const ssize_t count =
        file_layer().read(direct.get(), {memory.get(), memory.get() + length}, at);
    if (count <= 0) return false;

    const std::scoped_lock lock(fork_safe_mutex<Piece>());
    all_pieces().insert({places_.emplace_back(version, at), {memory, count, this}});
    has_no_pieces = false;
  }
  return true;
}

std::int64_t DirectReads::serve(int descriptor, std::int64_t offset, std::span<std::byte> out) {
  if (has_no_pieces.load(std::memory_order_relaxed)) return 0;
  const std::uint64_t version = version_of(descriptor);
  std::shared_ptr<const std::byte> first;
  std::int64_t count = 0;
  {
    const std::scoped_lock lock(fork_safe_mutex<Piece>());
    // Neighbours may overlap by a block, and the later one reaches further.
    const auto next = all_pieces().upper_bound({version, offset});
    if (next == all_pieces().begin()) return 0;
    const auto& [place, piece] = *std::prev(next);
    const std::int64_t skipped = offset - place.second;
    if (place.first != version || skipped >= piece.size) return 0;
    first = {piece.bytes, piece.bytes.get() + skipped};
    count = std::min(piece.size - skipped, std::ssize(out));
  }
  std::copy_n(first.get(), count, out.data());
  return count;
}

}  // namespace feedline::storage
