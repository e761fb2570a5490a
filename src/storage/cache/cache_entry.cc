#include "storage/cache/cache_entry.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "core/buffer_pool.h"
#include "core/error.h"
#include "core/hash.h"
#include "storage/local/file_layer.h"

namespace feedline::storage {
namespace {

constexpr std::int64_t kBlockBytes = 4096;
constexpr std::int64_t kPayloadBytes = kBlockBytes - sizeof(std::uint64_t);
constexpr std::int64_t kBlocksPerCall = 64;
constexpr std::int64_t kLastBlock = -1;
// Half of the mappings that Linux allows a process.
constexpr int kMostPins = 32768;

std::uint64_t checksum(std::uint64_t key, std::int64_t block, const std::byte* payload) {
  return Hash().add(key).add(block).add(std::span(payload, kPayloadBytes)).value();
}

bool has_valid_checksum(std::uint64_t key, std::int64_t number, const std::byte* block) {
  const std::uint64_t sum = checksum(key, number, block);
  return std::memcmp(block + kPayloadBytes, &sum, sizeof sum) == 0;
}

}  // namespace

void CacheWriter::append(std::span<const std::byte> bytes) {
  size_ += std::ssize(bytes);
  while (!bytes.empty()) {
    const std::size_t room = kPayloadBytes - (pending_.size() % kBlockBytes);
    const auto part = bytes.first(std::min(room, bytes.size()));
    pending_.insert(pending_.end(), part.begin(), part.end());
    bytes = bytes.subspan(part.size());
    if (part.size() == room) finish_block(blocks_);
  }
}

void CacheWriter::finish() {
  const std::int64_t length = size_;
  if (pending_.size() % kBlockBytes != 0) finish_block(blocks_);
  append(std::as_bytes(std::span(&length, 1)));
  finish_block(kLastBlock);
  flush();
}

void CacheWriter::finish_block(std::int64_t number) {
  const std::size_t start = pending_.size() / kBlockBytes * kBlockBytes;
  pending_.resize(start + kBlockBytes);
  const std::uint64_t sum = checksum(key_, number, &pending_[start]);
  std::memcpy(&pending_[start + kPayloadBytes], &sum, sizeof sum);
  if (++blocks_ % kBlocksPerCall == 0) flush();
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

CacheEntry::CacheEntry(std::string path, platform::Descriptor descriptor, std::uint64_t key)
    : file_(std::move(path), std::move(descriptor)), key_(key) {
  const std::int64_t full_blocks = (file_.size() / kBlockBytes) - 1;
  if (full_blocks < 0) return;
  std::array<std::byte, kBlockBytes> last;
  try {
    file_.read(full_blocks * kBlockBytes, last);
  } catch (const IoError&) {
    return;
  }
  std::int64_t length = 0;
  std::memcpy(&length, last.data(), sizeof length);
  if (has_valid_checksum(key_, kLastBlock, last.data()) && length <= full_blocks * kPayloadBytes &&
      length > (full_blocks - 1) * kPayloadBytes) {
    size_ = length;
  }
}

// A mapping keeps its file open in the kernel, and so keeps its lock. It is never touched.
std::shared_ptr<const void> CacheEntry::pin() const {
  static std::atomic<int> pins = 0;
  if (pins >= kMostPins) return nullptr;
  void* mapping = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE, file_.descriptor(), 0);
  if (mapping == MAP_FAILED) return nullptr;
  ++pins;
  return {mapping, [](void* address) {
            munmap(address, 1);
            --pins;
          }};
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
      if (!has_valid_checksum(key_, number, block)) return false;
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
