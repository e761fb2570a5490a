#include "storage/cache_entry.h"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "core/buffer_pool.h"
#include "core/error.h"
#include "core/hash.h"
#include "storage/file_layer.h"

namespace feedline::storage {
namespace {

constexpr std::int64_t kBlockBytes = 4096;
constexpr std::int64_t kPayloadBytes = kBlockBytes - sizeof(std::uint64_t);
constexpr std::int64_t kBlocksPerCall = 64;

std::uint64_t checksum(std::uint64_t key, std::int64_t block, const std::byte* payload) {
  return Hash().add(key).add(block).add(std::span(payload, kPayloadBytes)).value();
}

}  // namespace

void CacheWriter::append(std::span<const std::byte> bytes) {
  size_ += std::ssize(bytes);
  while (!bytes.empty()) {
    const std::size_t room = kPayloadBytes - (pending_.size() % kBlockBytes);
    const auto part = bytes.first(std::min(room, bytes.size()));
    pending_.insert(pending_.end(), part.begin(), part.end());
    bytes = bytes.subspan(part.size());
    if (part.size() == room) seal_block();
  }
}

void CacheWriter::finish() {
  const std::int64_t length = size_;
  if (pending_.size() % kBlockBytes != 0) seal_block();
  append(std::as_bytes(std::span(&length, 1)));
  seal_block();
  flush();
}

void CacheWriter::seal_block() {
  const std::size_t start = pending_.size() / kBlockBytes * kBlockBytes;
  pending_.resize(start + kBlockBytes);
  const std::uint64_t sum = checksum(key_, blocks_++, &pending_[start]);
  std::memcpy(&pending_[start + kPayloadBytes], &sum, sizeof sum);
  if (blocks_ % kBlocksPerCall == 0) flush();
}

void CacheWriter::flush() {
  for (std::span<const std::byte> rest = pending_; !rest.empty();) {
    const iovec part = part_to_write(rest);
    const ssize_t count = file_layer().write(descriptor_, {&part, 1}, FileLayer::kOwnPosition);
    if (count < 0 && errno != EINTR) throw CacheWriteError();
    rest = rest.subspan(std::max<ssize_t>(count, 0));
  }
  pending_.clear();
}

CacheEntry::CacheEntry(File file, std::uint64_t key) : file_(std::move(file)), key_(key) {
  const std::int64_t last_block = (file_.size() / kBlockBytes) - 1;
  std::int64_t length = -1;
  if (last_block >= 0 &&
      read_blocks(last_block * kPayloadBytes, std::as_writable_bytes(std::span(&length, 1))) &&
      length <= last_block * kPayloadBytes && length > (last_block - 1) * kPayloadBytes) {
    size_ = length;
  }
}

bool CacheEntry::read(std::int64_t offset, std::span<std::byte> out) const {
  if (offset >= 0 && std::ssize(out) <= size_ - offset && read_blocks(offset, out)) return true;
  // Once only: after that, its name belongs to the entry that replaces it.
  if (!removed_.test_and_set()) unlink(file_.path().c_str());
  return false;
}

bool CacheEntry::read_blocks(std::int64_t offset, std::span<std::byte> out) const try {
  while (!out.empty()) {
    const std::int64_t first = offset / kPayloadBytes;
    const std::int64_t count =
        std::min(kBlocksPerCall, ((offset + std::ssize(out) - 1) / kPayloadBytes) - first + 1);
    const std::shared_ptr<void> buffer = BufferPool::shared().acquire(count * kBlockBytes);
    auto* block = static_cast<std::byte*>(buffer.get());
    file_.read(first * kBlockBytes, {block, block + (count * kBlockBytes)});

    for (std::int64_t number = first; number < first + count; ++number, block += kBlockBytes) {
      const std::uint64_t sum = checksum(key_, number, block);
      if (std::memcmp(block + kPayloadBytes, &sum, sizeof sum) != 0) return false;
      const std::int64_t skipped = offset % kPayloadBytes;
      const std::int64_t length = std::min(kPayloadBytes - skipped, std::ssize(out));
      std::copy_n(block + skipped, length, out.data());
      out = out.subspan(length);
      offset += length;
    }
  }
  return true;
} catch (const IoError&) {
  return false;
}

}  // namespace feedline::storage
