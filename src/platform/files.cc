#include "platform/files.h"

#include <linux/magic.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

namespace feedline::platform {
namespace {

template <class Time>
std::int64_t nanoseconds(const Time& time) {
  return (time.tv_sec * 1'000'000'000) + time.tv_nsec;
}

std::optional<std::uint32_t> file_system_type(const std::string& path) {
  struct statfs found{};
  if (statfs(path.c_str(), &found) != 0) return std::nullopt;
  return static_cast<std::uint32_t>(found.f_type);
}

}  // namespace

FileTimes times_of(const struct stat& file) {
  return {file.st_size, nanoseconds(file.st_mtim), nanoseconds(file.st_ctim)};
}

std::optional<FileTimes> cached_times(int descriptor) {
  constexpr int kFlags = AT_EMPTY_PATH | AT_STATX_DONT_SYNC;
  constexpr int kWanted = STATX_SIZE | STATX_MTIME | STATX_CTIME;
  struct statx found{};
  if (statx(descriptor, "", kFlags, kWanted, &found) != 0) return std::nullopt;
  return FileTimes{static_cast<std::int64_t>(found.stx_size), nanoseconds(found.stx_mtime),
                   nanoseconds(found.stx_ctime)};
}

ssize_t read_at(int descriptor, std::span<std::byte> out, std::int64_t offset) {
  return syscall(SYS_pread64, descriptor, out.data(), out.size(), offset);
}

void will_need(int descriptor, std::int64_t offset, std::int64_t count) {
  // The kernel cuts longer advice down to the device's read-ahead, which may be no more than this.
  constexpr std::int64_t kLongestAdvice = std::int64_t{128} << 10;
  for (const std::int64_t end = offset + count; offset < end; offset += kLongestAdvice)
    posix_fadvise(descriptor, offset, std::min(kLongestAdvice, end - offset), POSIX_FADV_WILLNEED);
}

void keep_access_time(int descriptor) { fcntl(descriptor, F_SETFL, O_NOATIME); }

bool keeps_inodes(const std::string& path, dev_t device) {
  constexpr auto kUnstable = std::to_array<std::uint32_t>(
      {FUSE_SUPER_MAGIC, CIFS_SUPER_MAGIC, SMB2_SUPER_MAGIC, MSDOS_SUPER_MAGIC, EXFAT_SUPER_MAGIC});
  thread_local std::optional<std::pair<dev_t, bool>> last_answer;
  if (!last_answer || last_answer->first != device) {
    const std::optional<std::uint32_t> type = file_system_type(path);
    last_answer = {device, type && std::ranges::count(kUnstable, *type) == 0};
  }
  return last_answer->second;
}

bool is_on_network(const std::string& path) {
  constexpr std::uint32_t kLustre = 0x0BD00BD0;
  constexpr std::uint32_t kGpfs = 0x47504653;
  constexpr std::uint32_t kBeeGfs = 0x19830326;
  constexpr auto kNetworked =
      std::to_array<std::uint32_t>({NFS_SUPER_MAGIC, CIFS_SUPER_MAGIC, SMB2_SUPER_MAGIC,
                                    CEPH_SUPER_MAGIC, kLustre, kGpfs, kBeeGfs});
  const std::optional<std::uint32_t> type = file_system_type(path);
  return type && std::ranges::count(kNetworked, *type) > 0;
}

}  // namespace feedline::platform
