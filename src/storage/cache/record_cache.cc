#include "storage/cache/record_cache.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <limits>
#include <optional>
#include <tuple>

#include "core/hash.h"
#include "platform/descriptor.h"
#include "platform/files.h"
#include "storage/local/file_layer.h"
#include "storage/path.h"

// A key's lowest hexadecimal digit picks a file. That is a tree of records, whose root is the
// first: each further digit picks one of a record's links, until the key is met. A new record is
// appended, which the kernel does atomically, and then linked. Links only point forwards, and one
// that leads to no valid record counts as free, so a file that is cut or damaged anywhere mends
// itself.

namespace feedline::storage {
namespace {

constexpr int kDigitBits = 4;
constexpr int kDigits = 1 << kDigitBits;
// A full file that has not been written for this long is likely to be full of another dataset.
constexpr std::time_t kStaleSeconds = std::time_t{24} * 60 * 60;

using Link = std::uint32_t;

struct Head {
  std::uint64_t key = 0;
  std::uint32_t size = 0;
  std::uint32_t head_checksum = 0;
  std::array<Link, kDigits> links{};
  /// Of the key and of the bytes, which follow.
  std::uint64_t checksum = 0;

  std::uint32_t due_head_checksum() const { return Hash().add(key).add(size).value(); }
};
constexpr std::int64_t kHeadBytes = sizeof(Head);
static_assert(kHeadBytes == RecordCache::kOverheadBytes);

std::uint64_t checksum(std::uint64_t key, std::span<const std::byte> bytes) {
  return Hash().add(key).add(bytes).value();
}

template <class T>
iovec part_of(const T& value) {
  return part_to_write(std::as_bytes(std::span(&value, 1)));
}

/// One of the files, for one thread at a time. A failure only loses a record, so none is reported.
class Tree {
 public:
  explicit Tree(std::string path) : path_(std::move(path)) { reopen(); }

  bool get(std::uint64_t key, std::span<std::byte> out) const {
    const Place place = find(key, out.size());
    return place.record && read(*place.record + kHeadBytes, out) &&
           checksum(key, out) == place.checksum;
  }

  void put(std::uint64_t key, std::span<const std::byte> bytes, std::int64_t limit) const {
    struct stat file{};
    const auto is_there = [&] { return fstat(file_.get(), &file) == 0 && file.st_nlink > 0; };
    // After a fork the parent would move our position, by which a record's place is known.
    if (process_ != getpid() || !is_there()) {
      reopen();
      if (!is_there()) return;
    }
    if (file.st_size > limit) cut(limit);

    Head head{.key = key, .size = static_cast<std::uint32_t>(bytes.size())};
    head.head_checksum = head.due_head_checksum();
    head.checksum = checksum(key, bytes);
    const Place place = find(key, bytes.size());
    if (place.record) return replace(*place.record, head, bytes);

    const std::int64_t length = kHeadBytes + std::ssize(bytes);
    if (length > limit) return;
    const bool is_full = file.st_size + length > limit;
    const bool lacks_root = file.st_size > 0 && !place.link;
    if (lacks_root || (is_full && std::time(nullptr) - file.st_mtime > kStaleSeconds)) {
      cut(0);
    } else if (is_full) {
      return;
    }

    const std::int64_t offset = append(head, bytes);
    // Others may have appended meanwhile, and even made the root.
    if (offset + length > limit) return cut(limit);
    if (offset <= 0) return;
    const auto link = static_cast<Link>(offset);
    if (const auto at = place.link ? place.link : find(key, bytes.size()).link)
      file_layer().write(file_.get(), std::array{part_of(link)}, *at);
  }

 private:
  /// Offsets in the file.
  struct Place {
    std::optional<std::int64_t> record;
    std::uint64_t checksum = 0;
    /// Without a record: the link that is free for it, unless there is not even a root.
    std::optional<std::int64_t> link;
  };

  void reopen() const {
    // Without O_NONBLOCK, opening a named pipe would wait.
    constexpr int kFlags = O_NOFOLLOW | O_NONBLOCK;
    file_ = platform::Descriptor(file_layer().open(path_, kFlags | O_RDWR | O_CREAT));
    if (!file_) file_ = platform::Descriptor(file_layer().open(path_, kFlags | O_RDONLY));
    // Otherwise the first read after each write updates the file's access time.
    platform::keep_access_time(file_.get());
    process_ = getpid();
  }

  Place find(std::uint64_t key, std::size_t size) const {
    Place place;
    std::int64_t offset = 0;
    for (int shift = kDigitBits; shift < 64; shift += kDigitBits) {
      Head head;
      if (!read(offset, std::as_writable_bytes(std::span(&head, 1))) ||
          head.head_checksum != head.due_head_checksum())
        break;
      if (head.key == key && head.size == size) return {offset, head.checksum, std::nullopt};
      const std::size_t digit = (key >> shift) % kDigits;
      place.link = offset + offsetof(Head, links) + (digit * sizeof(Link));
      if (head.links[digit] <= offset) break;
      offset = head.links[digit];
    }
    return place;
  }

  bool read(std::int64_t offset, std::span<std::byte> out) const {
    return file_layer().read(file_.get(), out, offset) == std::ssize(out);
  }

  /// Leaves the links alone.
  void replace(std::int64_t record, const Head& head, std::span<const std::byte> bytes) const {
    const std::array parts = {part_of(head.checksum), part_to_write(bytes)};
    file_layer().write(file_.get(), parts, record + std::int64_t{offsetof(Head, checksum)});
  }

  /// Returns where the record went, or a negative number.
  std::int64_t append(const Head& head, std::span<const std::byte> bytes) const {
    const std::array parts = {part_of(head), part_to_write(bytes)};
    const std::int64_t length = kHeadBytes + std::ssize(bytes);
    // Emulators and sandboxes lack RWF_APPEND, which would do this in one call.
    const int flags = fcntl(file_.get(), F_GETFL);
    if (fcntl(file_.get(), F_SETFL, flags | O_APPEND) != 0) return -1;
    const ssize_t count = file_layer().write(file_.get(), parts, FileLayer::kOwnPosition);
    fcntl(file_.get(), F_SETFL, flags);
    return count == length ? lseek(file_.get(), 0, SEEK_CUR) - length : -1;
  }

  void cut(std::int64_t size) const { std::ignore = ftruncate(file_.get(), size); }

  std::string path_;
  mutable platform::Descriptor file_;
  mutable pid_t process_ = 0;
};

}  // namespace

RecordCache::RecordCache(const std::string& folder, std::string_view name, std::int64_t limit)
    : stem_(join(folder, fmt::format("fl-{}-", name))),
      file_limit_(folder.empty() || platform::is_on_network(folder)
                      ? 0
                      : std::min<std::int64_t>(limit / kFiles, std::numeric_limits<Link>::max())) {}

template <class Use>
auto RecordCache::with_file(std::uint64_t key, const Use& use) const {
  // With this ending, the files are counted, evicted and cleared like the cache's other entries.
  const auto open = [&] {
    return std::make_shared<const Tree>(fmt::format("{}{}.entry", stem_, key % kFiles));
  };
  return handles_[key % kFiles].with<Tree>(open, use);
}

bool RecordCache::get(std::uint64_t key, std::span<std::byte> out) const {
  if (is_on() && with_file(key, [&](const Tree& tree) { return tree.get(key, out); })) return true;
  std::ranges::fill(out, std::byte{0});
  return false;
}

void RecordCache::put(std::uint64_t key, std::span<const std::byte> bytes) const {
  if (is_on()) with_file(key, [&](const Tree& tree) { tree.put(key, bytes, file_limit_); });
}

}  // namespace feedline::storage
