#include "storage/file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "core/error.h"
#include "core/hash.h"
#include "core/settings.h"
#include "platform/files.h"
#include "storage/blob.h"
#include "storage/local/direct_reads.h"
#include "storage/local/file_layer.h"
#include "storage/path.h"
#include "storage/remote/client.h"
#include "storage/remote/lookup.h"
#include "storage/url.h"

namespace feedline::storage {

std::uint64_t Status::version() const {
  return Hash().add(size).add(modified_ns).add(changed_ns).add(inode).value();
}

std::optional<Status> find_status(const std::string& path) {
  if (is_url(path)) return find_remote_status(path);
  struct stat found{};
  if (stat(path.c_str(), &found) != 0) {
    if (errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG) return std::nullopt;
    throw_system_error(path, errno);
  }
  const platform::FileTimes times = platform::times_of(found);
  return Status{S_ISDIR(found.st_mode), times.size, times.modified_ns, times.changed_ns,
                platform::keeps_inodes(path, found.st_dev) ? found.st_ino : 0};
}

Status status(const std::string& path) {
  if (const auto found = find_status(path)) return *found;
  throw_system_error(path, ENOENT);
}

bool FolderTest::operator()(const std::string& path) {
  const bool is_alike = is_url(path) && !path.ends_with('/') &&
                        folder_of(path) == folder_of(last_file_) &&
                        extension(path) == extension(last_file_) &&
                        (!extension(path).empty() || path.size() == last_file_.size());
  if (is_alike && !Client::current()->known_status(path)) return false;
  if (status(path).is_folder) return true;
  last_file_ = path;
  return false;
}

File::File(std::string path) : path_(std::move(path)) {
  if (is_url(path_)) {
    remote_ = file_blob(path_, status(path_));
    size_ = remote_->size();
    return;
  }
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  descriptor_ = platform::Descriptor(file_layer().open(path_, O_RDONLY | O_NONBLOCK));
  if (!descriptor_) throw_system_error(path_, errno);
  measure();
}

File::File(std::string path, platform::Descriptor descriptor)
    : path_(std::move(path)), descriptor_(std::move(descriptor)) {
  measure();
}

void File::measure() {
  struct stat found{};
  if (fstat(descriptor_.get(), &found) != 0) throw_system_error(path_, errno);
  if (!S_ISREG(found.st_mode)) {
    fail<DataError>("{}: it is {}, not a file", path_,
                    S_ISDIR(found.st_mode) ? "a folder" : "a pipe or a device");
  }
  size_ = found.st_size;
}

void File::read(std::int64_t offset, std::span<std::byte> out) const {
  if (remote_) {
    if (std::ssize(out) > size_ - offset) fail<IoError>("{}: it ends at byte {}", path_, size_);
    return remote_->read(offset, out);
  }
  while (!out.empty()) {
    ssize_t count = DirectReads::serve(descriptor_.get(), offset, out);
    if (count == 0) count = file_layer().read(descriptor_.get(), out, offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw_system_error(path_, errno);
    if (count == 0) {
      fail<IoError>("{}: it had {} bytes when opened, but now ends at {}", path_, size_, offset);
    }
    offset += count;
    out = out.subspan(count);
  }
}

std::string File::head(std::int64_t limit) const {
  std::string bytes(std::min(limit, size_), '\0');
  read(0, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

std::string File::contents() const {
  with_context(path_, [&] { checked_sample_bytes(size_); });
  return head(size_);
}

}  // namespace feedline::storage
