#include <feedline/file_system.h>

#include "core/error.h"
#include "storage/local/file_system.h"
#include "storage/remote/client.h"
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
    return std::make_unique<RemoteFile>(path, found, *client_);
  }

  std::optional<FileStatus> find_status(const std::string& path) const override {
    return is_url(path) ? find_remote_status(*client_, path) : local_.find_status(path);
  }

  Listing list(const std::string& path) const override {
    return is_url(path) ? list_remote_folder(*client_, path) : local_.list(path);
  }

  std::shared_ptr<const Blob> open_blob(std::string path,
                                        const FileStatus& expected) const override {
    if (!is_url(path)) return local_.open_blob(std::move(path), expected);
    require_object(path, expected);
    return std::make_shared<RemoteObject>(std::move(path), expected, *client_);
  }

  Client* client_for(std::string_view path) const override {
    return is_url(path) ? client_.get() : nullptr;
  }

 private:
  const FileSystem& local_;
  std::shared_ptr<Client> client_ = std::make_shared<Client>();
};

}  // namespace
}  // namespace storage

FileSystemPtr make_file_system() {
  return std::make_shared<storage::UrlFileSystem>(storage::local_file_system());
}

}  // namespace feedline
