#include "storage/local/file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

#include "core/error.h"
#include "platform/files.h"
#include "storage/local/file_layer.h"

namespace feedline::storage {
namespace {

FileStatus status_from(const std::string& path, const struct stat& found) {
  const platform::FileTimes times = platform::times_of(found);
  return {S_ISDIR(found.st_mode), times.size, times.modified_ns, times.changed_ns,
          platform::keeps_inodes(path, found.st_dev) ? found.st_ino : 0};
}

struct stat stat_of(const LocalFile& file) {
  struct stat found{};
  if (fstat(file.descriptor(), &found) != 0) throw_system_error(file.path(), errno);
  return found;
}

}  // namespace

LocalFile::LocalFile(std::string path) : File(std::move(path)) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  descriptor_ = platform::Descriptor(file_layer().open(this->path(), O_RDONLY | O_NONBLOCK));
  if (!descriptor_) throw_system_error(this->path(), errno);
  measure();
}

LocalFile::LocalFile(std::string path, platform::Descriptor descriptor)
    : File(std::move(path)), descriptor_(std::move(descriptor)) {
  measure();
}

void LocalFile::measure() {
  const struct stat found = stat_of(*this);
  if (!S_ISREG(found.st_mode)) {
    fail<DataError>("{}: it is {}, not a file", path(),
                    S_ISDIR(found.st_mode) ? "a folder" : "a pipe or a device");
  }
  size_ = found.st_size;
}

FileStatus LocalFile::status() const { return status_from(path(), stat_of(*this)); }

void LocalFile::read(std::int64_t offset, std::span<std::byte> out) const {
  while (!out.empty()) {
    const ssize_t count = file_layer().read(descriptor(), out, offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw_system_error(path(), errno);
    if (count == 0 && offset >= size_) fail<IoError>("{}: it ends at byte {}", path(), size_);
    if (count == 0)
      fail<IoError>("{}: it had {} bytes when opened, but now ends at {}", path(), size_, offset);
    offset += count;
    out = out.subspan(count);
  }
}

std::optional<FileStatus> find_local_status(const std::string& path) {
  struct stat found{};
  if (stat(path.c_str(), &found) == 0) return status_from(path, found);
  if (errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG) return std::nullopt;
  throw_system_error(path, errno);
}

}  // namespace feedline::storage
