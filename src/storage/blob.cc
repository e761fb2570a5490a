#include "storage/blob.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <vector>

#include "core/error.h"
#include "core/fork.h"
#include "core/settings.h"
#include "storage/cache.h"
#include "storage/lanes.h"
#include "storage/remote/object.h"
#include "storage/url.h"

namespace feedline::storage {
namespace {

class FileBlob final : public Blob {
 public:
  FileBlob(std::string path, const Status& expected)
      : path_(std::move(path)), expected_(expected) {}

  std::int64_t size() const override { return expected_.size; }

  void read(std::int64_t offset, std::span<std::byte> out) const override {
    lend([&](const File& file) { file.read(offset, out); });
  }

  void with_file(const std::function<void(const File&)>& use) const override { lend(use); }

 private:
  /// A writer sets the file's time before its bytes, so a look after reading misses no change.
  template <class Use>
  void lend(const Use& use) const {
    const auto use_and_check = [&](const File& file) {
      use(file);
      struct statx now{};
      // Without the second flag, a network file system may ask its server each time.
      constexpr int kFlags = AT_EMPTY_PATH | AT_STATX_DONT_SYNC;
      if (statx(file.descriptor(), "", kFlags, STATX_SIZE | STATX_MTIME, &now) != 0) return;
      require_unchanged(static_cast<std::int64_t>(now.stx_size),
                        (now.stx_mtime.tv_sec * 1'000'000'000) + now.stx_mtime.tv_nsec);
    };
    lanes_.with<File>([&] { return open(); }, use_and_check);
  }

  std::shared_ptr<const File> open() const {
    auto file = std::make_shared<const File>(path_);
    require_unchanged(file->size(), status(path_).modified_ns);
    file->keep_access_time();
    return file;
  }

  void require_unchanged(std::int64_t size, std::int64_t modified_ns) const {
    if (size != expected_.size || modified_ns != expected_.modified_ns)
      fail<IoError>("the file has changed since the dataset was opened");
  }

  std::string path_;
  Status expected_;
  Lanes lanes_;
};

class DerivedBlob final : public Blob {
 public:
  DerivedBlob(std::uint64_t key, std::function<void(const Sink&)> make)
      : key_(key), make_(std::move(make)) {
    size_ = with_entry([](const CacheEntry& entry) { return entry.size(); }).value_or(-1);
    if (size_ < 0) size_ = std::ssize(in_memory());
  }

  std::int64_t size() const override { return size_; }

  void read(std::int64_t offset, std::span<std::byte> out) const override {
    if (!has_memory_ &&
        with_entry([&](const CacheEntry& entry) { return entry.read(offset, out); }) == true)
      return;
    // A damaged entry has been removed, and an entry that is built again is sound.
    if (!has_memory_) {
      const auto fresh = open();
      if (fresh && fresh->read(offset, out)) return;
    }
    const std::vector<std::byte>& bytes = in_memory();
    if (std::ssize(bytes) != size_)
      fail<IoError>("the file has changed since the dataset was opened");
    std::copy_n(bytes.data() + offset, out.size(), out.data());
  }

 private:
  struct NoCache : std::exception {};

  std::shared_ptr<const CacheEntry> open() const {
    return cached(key_,
                  [&](CacheWriter& writer) { make_([&](auto bytes) { writer.append(bytes); }); });
  }

  template <class Use>
  auto with_entry(const Use& use) const
      -> std::optional<std::invoke_result_t<Use, const CacheEntry&>> {
    const auto open_or_throw = [&] {
      if (auto entry = open()) return entry;
      throw NoCache();
    };
    try {
      return lanes_.with<CacheEntry>(open_or_throw, use);
    } catch (const NoCache&) {
      return std::nullopt;
    }
  }

  const std::vector<std::byte>& in_memory() const {
    if (has_memory_) return memory_;
    std::vector<std::byte> made;
    make_([&](std::span<const std::byte> bytes) {
      with_context("the cache cannot be written, and memory has to serve",
                   [&] { checked_sample_bytes(std::ssize(made) + std::ssize(bytes)); });
      made.insert(made.end(), bytes.begin(), bytes.end());
    });
    const std::scoped_lock lock(fork_safe_mutex<DerivedBlob>());
    if (!has_memory_) memory_ = std::move(made);
    has_memory_ = true;
    return memory_;
  }

  std::uint64_t key_;
  std::function<void(const Sink&)> make_;
  std::int64_t size_ = 0;
  Lanes lanes_;
  mutable std::atomic<bool> has_memory_ = false;
  mutable std::vector<std::byte> memory_;
};

}  // namespace

std::shared_ptr<const Blob> file_blob(std::string path, const Status& expected) {
  if (is_url(path)) {
    if (expected.is_folder) fail<DataError>("{}: it is a folder, not a file", path);
    return std::make_shared<RemoteObject>(std::move(path), expected, Client::current());
  }
  return std::make_shared<FileBlob>(std::move(path), expected);
}

std::shared_ptr<const Blob> derived_blob(std::uint64_t key, std::function<void(const Sink&)> make) {
  return std::make_shared<DerivedBlob>(key, std::move(make));
}

}  // namespace feedline::storage
