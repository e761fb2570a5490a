#include "storage/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>

#include "core/error.h"
#include "core/settings.h"

namespace feedline::storage {

std::optional<Status> find_status(const std::string& path) {
  struct stat found{};
  if (stat(path.c_str(), &found) != 0) {
    if (errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG) return std::nullopt;
    throw_system_error(path, errno);
  }
  return Status{S_ISDIR(found.st_mode), found.st_size,
                (found.st_mtim.tv_sec * 1'000'000'000) + found.st_mtim.tv_nsec};
}

Status status(const std::string& path) {
  if (const auto found = find_status(path)) return *found;
  throw_system_error(path, ENOENT);
}

// Without O_NONBLOCK, opening a named pipe would wait for a writer.
File::File(std::string path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (!descriptor_) throw_system_error(path_, errno);
  measure();
}

File::File(std::string path, Descriptor descriptor)
    : path_(std::move(path)), descriptor_(std::move(descriptor)) {
  measure();
}

void File::keep_access_time() const { fcntl(descriptor_.get(), F_SETFL, O_NOATIME); }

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
  while (!out.empty()) {
    // The C library's pread adds two atomic operations, for thread cancellation.
    const ssize_t count = syscall(SYS_pread64, descriptor_.get(), out.data(), out.size(), offset);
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
