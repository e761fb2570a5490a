#include "storage/cache/held_entry.h"

#include <fcntl.h>

#include <atomic>
#include <cerrno>

#include "core/error.h"
#include "storage/cache/cache.h"
#include "storage/local/file_layer.h"

namespace feedline::storage {
namespace {

constexpr int kMostKeptOpen = 8;

std::atomic<int> kept_open = 0;

}  // namespace

std::unique_ptr<const HeldEntry> HeldEntry::of(std::optional<std::uint64_t> key,
                                               const std::function<void(CacheWriter&)>& build) {
  auto entry = key ? cached(*key, build) : new_private_entry(build);
  return entry ? std::make_unique<HeldEntry>(std::move(entry), !key) : nullptr;
}

HeldEntry::HeldEntry(std::shared_ptr<const CacheEntry> entry, bool is_private)
    : path_(entry->file().path()),
      key_(entry->key()),
      size_(entry->size()),
      is_private_(is_private) {
  const std::optional<FileStatus> found = find_local_status(path_);
  if (found && found->inode != 0 && kept_open >= kMostKeptOpen) pin_ = entry->pin();
  if (found && pin_) {
    inode_ = found->inode;
    return;
  }
  open_entry_ = std::move(entry);
  ++kept_open;
  if (is_private_) unlink(path_.c_str());
}

HeldEntry::~HeldEntry() {
  if (open_entry_) --kept_open;
  if (pin_ && is_private_ && process_ == getpid()) unlink(path_.c_str());
}

bool HeldEntry::read(std::int64_t offset, std::span<std::byte> out) const try {
  if (open_entry_) return open_entry_->read(offset, out);
  return handles_.with<CacheEntry>(
      [&] { return reopen(); }, [&](const CacheEntry& entry) { return entry.read(offset, out); });
} catch (const IoError&) {
  return false;
}

std::shared_ptr<const CacheEntry> HeldEntry::reopen() const {
  platform::Descriptor descriptor(file_layer().open(path_, O_RDONLY | O_NONBLOCK));
  if (!descriptor) throw_system_error(path_, errno);
  auto entry = std::make_shared<const CacheEntry>(path_, std::move(descriptor), key_);
  // One that was built again may have its parts in another order.
  if (entry->file().status().inode != inode_)
    fail<IoError>("{}: the entry has been replaced", path_);
  return entry;
}

}  // namespace feedline::storage
