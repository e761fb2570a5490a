#include <feedline/file_system.h>

#include <algorithm>
#include <cerrno>

#include "core/error.h"
#include "core/hash.h"
#include "core/settings.h"

namespace feedline {

std::uint64_t FileStatus::version() const {
  return Hash().add(size).add(modified_ns).add(changed_ns).add(inode).value();
}

File::~File() = default;

std::string File::head(std::int64_t limit) const {
  std::string bytes(std::min(limit, size()), '\0');
  read(0, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

std::string File::contents() const {
  with_context(path_, [&] { checked_sample_bytes(size()); });
  return head(size());
}

FileSystem::~FileSystem() = default;

FileStatus FileSystem::status(const std::string& path) const {
  if (const auto found = find_status(path)) return *found;
  throw_system_error(path, ENOENT);
}

}  // namespace feedline
