#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

// What Linux offers for files beyond POSIX. Thread-safe.

namespace feedline::platform {

/// The flag of `open` for reads that bypass the page cache.
inline constexpr int kDirectIo = O_DIRECT;

/// What changes when a file is written. Times are nanoseconds since 1970.
struct FileTimes {
  std::int64_t size;
  std::int64_t modified_ns;
  std::int64_t changed_ns;
};

FileTimes times_of(const struct stat& file);
/// As this machine last knew them, so that a network file system does not ask its server. None if
/// the call fails.
std::optional<FileTimes> cached_times(int descriptor);

/// `pread`, without the two atomic operations that the C library adds for thread cancellation.
ssize_t read_at(int descriptor, std::span<std::byte> out, std::int64_t offset);

/// Has the kernel start to read these bytes into the page cache.
void will_need(int descriptor, std::int64_t offset, std::int64_t count);

/// Spares each read the update of the access time, if the file is the user's own.
void keep_access_time(int descriptor);

/// Whether a file at `path`, which is on `device`, keeps its inode number. Mounted buckets and
/// Windows' file systems make up their numbers as they go.
bool keeps_inodes(const std::string& path, dev_t device);

bool is_on_network(const std::string& path);

}  // namespace feedline::platform
