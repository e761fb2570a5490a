#include <feedline/file_system.h>

#include "core/error.h"
#include "core/hash.h"
#include "storage/local/file_system.h"
#include "storage/remote/client.h"
#include "storage/remote/hub_lookup.h"
#include "storage/remote/lookup.h"
#include "storage/remote/object.h"
#include "storage/url.h"

namespace feedline {
namespace storage {
namespace {

class RemoteFile final : public File {
 public:
  RemoteFile(const std::string& url, const FileStatus& status, Client& client)
      : File(url), object_(url, status, client) {}

  std::int64_t size() const override { return object_.size(); }
  FileStatus status() const override { return object_.status(); }

  void read(std::int64_t offset, std::span<std::byte> out) const override {
    if (offset < 0 || std::ssize(out) > size() - offset)
      fail<IoError>("{}: it ends at byte {}", path(), size());
    object_.read(offset, out);
  }

 private:
  RemoteObject object_;
};

void require_object(const std::string& url, const FileStatus& status) {
  if (status.is_folder) fail<DataError>("{}: it is a folder, not a file", url);
}

std::shared_ptr<const Blob> fetched_whole(const std::string& url,
                                          const std::shared_ptr<const RemoteObject>& object) {
  if (object->size() > Transfer::kLargestWithoutRanges) {
    fail<IoError>(
        "{}: the server ignores the Range header, and the file is too large to fetch whole (the "
        "limit is 1 GiB)",
        url);
  }
  const auto fetch = [object](const Sink& sink) {
    sink(object->fetch(0, object->size())->bytes());
  };
  return converted_blob(Hash().add("whole").add(object->key()).value(), fetch, object);
}

/// Reaches URLs through a client of its own. It passes other paths on, since one dataset may have
/// both, as when a local list names files in a bucket.
class UrlFileSystem final : public FileSystem {
 public:
  /// `local` must outlive it.
  explicit UrlFileSystem(const FileSystem& local) : local_(local) {}

  std::unique_ptr<const File> open(std::string path) const override {
    if (!is_url(path)) return local_.open(std::move(path));
    const FileStatus found = status(path);
    require_object(path, found);
    if (const auto copy = downloaded(path, found)) return local_.open(*copy);
    return std::make_unique<RemoteFile>(path, found, *client_);
  }

  std::optional<FileStatus> find_status(const std::string& path) const override {
    if (client_for(path) == nullptr) return local_.find_status(local_path(path));
    return is_hub(path) ? find_hub_status(*client_, path) : find_remote_status(*client_, path);
  }

  Listing list(const std::string& path) const override {
    if (client_for(path) == nullptr) return local_.list(local_path(path));
    return is_hub(path) ? list_hub_folder(*client_, path) : list_remote_folder(*client_, path);
  }

  std::shared_ptr<const Blob> open_blob(std::string path,
                                        const FileStatus& expected) const override {
    if (!is_url(path)) return local_.open_blob(std::move(path), expected);
    require_object(path, expected);
    if (const auto copy = downloaded(path, expected))
      return local_.open_blob(*copy, local_.status(*copy));
    auto object = std::make_shared<RemoteObject>(path, expected, *client_);
    return client_->lacks_ranges(path) ? fetched_whole(path, object) : object;
  }

  Client* client_for(std::string_view path) const override {
    return is_url(path) && !(is_hub(path) && client_->hub().is_offline()) ? client_.get() : nullptr;
  }

 private:
  /// For a path that no client fetches.
  std::string local_path(const std::string& path) const {
    return is_hub(path) ? client_->hub().cached_path(path).value_or("") : path;
  }

  /// The copy of a file of the Hub in the local cache, if there is one.
  std::optional<std::string> downloaded(const std::string& url, const FileStatus& wanted) const {
    const std::optional<std::string> path =
        is_hub(url) ? client_->hub().cached_path(url) : std::nullopt;
    const std::optional<FileStatus> found = path ? local_.find_status(*path) : std::nullopt;
    return found && found->size == wanted.size ? path : std::nullopt;
  }

  const FileSystem& local_;
  std::shared_ptr<Client> client_ = std::make_shared<Client>();
};

}  // namespace
}  // namespace storage

FileSystemPtr make_file_system() {
  return std::make_shared<storage::UrlFileSystem>(storage::local_file_system());
}

}  // namespace feedline
