#include "storage/local/file_blob.h"

#include <algorithm>
#include <atomic>
#include <vector>

#include "core/error.h"
#include "core/hash.h"
#include "platform/files.h"
#include "storage/local/file.h"
#include "storage/local/handle_pool.h"

namespace feedline::storage {
namespace {

/// A hash of a small file, or of four stretches of a large one. Never 0.
std::uint64_t sample_contents(const LocalFile& file) {
  constexpr std::int64_t kStretches = 4;
  constexpr std::int64_t kStretchBytes = std::int64_t{16} << 10;
  const bool is_small = file.size() <= kStretches * kStretchBytes;
  std::vector<std::byte> bytes(is_small ? file.size() : kStretchBytes);
  Hash hash;
  for (std::int64_t nth = 0; nth < (is_small ? 1 : kStretches); ++nth) {
    file.read((file.size() - std::ssize(bytes)) / (kStretches - 1) * nth, bytes);
    hash.add(bytes);
  }
  return hash.value() | 1;
}

class FileBlob final : public Blob {
 public:
  FileBlob(std::string path, const FileStatus& expected)
      : path_(std::move(path)), expected_(expected), changed_ns_(expected.changed_ns) {}

  std::int64_t size() const override { return expected_.size; }

  void read(std::int64_t offset, std::span<std::byte> out) const override {
    with_checked_file([&](const LocalFile& file) { file.read(offset, out); });
  }

  void with_file(const std::function<void(const LocalFile&)>& use) const override {
    with_checked_file(use);
  }

  void require_unchanged() const override {
    with_checked_file([](const LocalFile& /*file*/) {});
  }

 private:
  /// A writer sets the file's times before its bytes, so a look after reading misses no change.
  template <class Use>
  void with_checked_file(const Use& use) const {
    const auto use_and_check = [&](const LocalFile& file) {
      use(file);
      const std::optional<platform::FileTimes> now = platform::cached_times(file.descriptor());
      if (!now) return;
      require_same(now->size == expected_.size && now->modified_ns == expected_.modified_ns);
      if (now->changed_ns != changed_ns_.load(std::memory_order_relaxed)) check_path(file);
    };
    handles_.with<LocalFile>([&] { return open(); }, use_and_check);
  }

  std::shared_ptr<const LocalFile> open() const {
    auto file = std::make_shared<const LocalFile>(path_);
    require_same(file->size() == expected_.size);
    platform::keep_access_time(file->descriptor());
    if (contents_ == 0) contents_ = sample_contents(*file);
    check_path(*file);
    return file;
  }

  /// A file that was rewritten and given its old time again differs only in its change time. But
  /// chmod and a new link move that too, and must not end a run: so its contents decide.
  void check_path(const LocalFile& file) const {
    const FileStatus now = find_local_status(path_).value_or(FileStatus{false, -1, 0});
    require_same(now.size == expected_.size && now.modified_ns == expected_.modified_ns &&
                 now.inode == expected_.inode);
    if (now.changed_ns == changed_ns_) return;
    require_same(sample_contents(file) == contents_);
    changed_ns_ = now.changed_ns;
  }

  static void require_same(bool is_same) {
    if (!is_same) fail<IoError>("the file has changed since the dataset was opened");
  }

  std::string path_;
  FileStatus expected_;
  mutable std::atomic<std::int64_t> changed_ns_;
  mutable std::atomic<std::uint64_t> contents_ = 0;
  HandlePool handles_;
};

}  // namespace

std::shared_ptr<const Blob> file_blob(std::string path, const FileStatus& expected) {
  return std::make_shared<FileBlob>(std::move(path), expected);
}

}  // namespace feedline::storage
