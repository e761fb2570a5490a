#include "storage/cache/cache.h"

#include <fcntl.h>
#include <feedline/cache.h>
#include <feedline/config.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <thread>

#include "core/error.h"
#include "core/hash.h"
#include "core/progress.h"
#include "storage/local/file_layer.h"
#include "storage/local/file_system.h"
#include "storage/path.h"

// An entry is written as KEY.part under an exclusive lock, and renamed to KEY.entry when complete.
// Readers hold a shared lock. The kernel drops the locks of a killed process, so whatever can be
// locked exclusively is not in use. A private entry stays a .part, which is evicted as soon as that
// holds.

namespace feedline::storage {
namespace {

using namespace std::chrono_literals;
using platform::Descriptor;
using Build = std::function<void(CacheWriter&)>;

constexpr int kEntryVersion = 2;
constexpr std::int64_t kEntryOverheadBytes = 8192;
constexpr const char* kComplete = ".entry";
constexpr const char* kPartial = ".part";

bool make_folder(const std::string& path) {
  std::error_code ignored;
  std::filesystem::create_directories(folder_of(absolute(path)), ignored);
  mkdir(path.c_str(), S_IRWXU);
  return access(path.c_str(), W_OK | X_OK) == 0;
}

/// Empty if there is none to be had.
std::string find_cache_folder(const Value& chosen) {
  if (!chosen.is_null()) {
    make_folder(chosen.string());
    return absolute(chosen.string());
  }
  for (const auto& [variable, below] :
       {std::pair("XDG_CACHE_HOME", "feedline"), std::pair("HOME", ".cache/feedline")}) {
    const char* base = std::getenv(variable);
    if (base == nullptr || *base != '/' || !make_folder(join(base, below))) continue;
    chmod(join(base, below).c_str(), S_IRWXU);  // It may have been there, and open to others.
    return join(base, below);
  }
  const char* temporary = std::getenv("TMPDIR");
  const std::string folder =
      join(temporary != nullptr ? temporary : "/tmp", fmt::format("feedline-{}", geteuid()));
  mkdir(folder.c_str(), S_IRWXU);
  // Anybody could have made it first.
  struct stat found{};
  const bool own = lstat(folder.c_str(), &found) == 0 && S_ISDIR(found.st_mode) &&
                   found.st_uid == geteuid() && (found.st_mode & (S_IRWXG | S_IRWXO)) == 0;
  return own ? folder : "";
}

bool is_still_at(const Descriptor& descriptor, const std::string& path) {
  struct stat held{};
  struct stat named{};
  return fstat(descriptor.get(), &held) == 0 && stat(path.c_str(), &named) == 0 &&
         held.st_ino == named.st_ino;
}

/// On a file system without locks this succeeds, and only the checksums guard an entry.
bool try_lock(const Descriptor& descriptor, int kind) {
  return flock(descriptor.get(), kind | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

std::shared_ptr<const CacheEntry> as_entry(const std::string& path, Descriptor descriptor,
                                           std::uint64_t key) {
  if (!descriptor) return nullptr;
  try_lock(descriptor, LOCK_SH);
  futimens(descriptor.get(), nullptr);  // Eviction goes by this time.
  auto entry = std::make_shared<const CacheEntry>(path, std::move(descriptor), key);
  return *entry ? entry : nullptr;
}

/// The folder may be one that the user also keeps other things in.
std::vector<std::pair<FileStatus, std::string>> own_files(const std::string& folder) {
  std::vector<std::pair<FileStatus, std::string>> files;
  if (folder.empty() || !find_local_status(folder)) return files;
  for (const std::string& name : local_file_system().list(folder).files) {
    if (!name.starts_with("fl-") || !(name.ends_with(kComplete) || name.ends_with(kPartial)))
      continue;
    if (const auto found = find_local_status(join(folder, name)))
      files.emplace_back(*found, join(folder, name));
  }
  return files;
}

void evict(const std::string& folder, std::int64_t limit) {
  std::vector<std::pair<FileStatus, std::string>> files = own_files(folder);
  std::int64_t total = 0;
  for (const auto& file : files) total += file.first.size;
  std::ranges::sort(files, {}, [](const auto& file) { return file.first.modified_ns; });
  for (const auto& [found, path] : files) {
    if (total <= limit && !path.ends_with(kPartial)) continue;
    const Descriptor descriptor(file_layer().open(path, O_RDWR));
    if (descriptor && try_lock(descriptor, LOCK_EX) && unlink(path.c_str()) == 0)
      total -= found.size;
  }
}

/// False if the cache's own storage failed.
bool write_entry(const std::string& path, const Descriptor& descriptor, std::uint64_t key,
                 const Build& build) {
  if (ftruncate(descriptor.get(), 0) != 0) return false;
  CacheWriter writer(descriptor.get(), key);
  try {
    build(writer);
    writer.finish();
    return true;
  } catch (const CacheWriteError&) {
    unlink(path.c_str());
    return false;
  } catch (...) {
    unlink(path.c_str());
    throw;
  }
}

std::shared_ptr<const CacheEntry> private_entry(const std::string& folder, const Build& build) {
  std::string path = join(folder, fmt::format("fl-XXXXXX{}", kPartial));
  Descriptor descriptor(mkostemps(path.data(), static_cast<int>(std::strlen(kPartial)), O_CLOEXEC));
  if (!descriptor) return nullptr;
  try_lock(descriptor, LOCK_SH);
  if (!write_entry(path, descriptor, 0, build)) return nullptr;
  return as_entry(path, std::move(descriptor), 0);
}

/// Users who share a folder cannot read each other's entries, so each has names of their own.
std::uint64_t versioned(std::uint64_t key) {
  return Hash().add(kEntryVersion).add(version()).add(geteuid()).add(key).value();
}

std::string stem_of(const std::string& folder, std::uint64_t key) {
  return join(folder, fmt::format("fl-{:016x}", key));
}

std::shared_ptr<const CacheEntry> existing_entry(const std::string& folder, std::uint64_t key) {
  const std::string path = stem_of(folder, key) + kComplete;
  return as_entry(path, Descriptor(file_layer().open(path, O_RDONLY)), key);
}

std::shared_ptr<const CacheEntry> shared_entry(const std::string& folder, std::uint64_t key,
                                               std::int64_t limit, const Build& build) {
  const std::string complete = stem_of(folder, key) + kComplete;
  const std::string partial = stem_of(folder, key) + kPartial;

  Progress waiting("Waiting for another process to fill the cache");
  Descriptor descriptor;
  for (;; waiting.poll(), std::this_thread::sleep_for(20ms)) {
    if (auto entry = existing_entry(folder, key)) return entry;
    descriptor = Descriptor(file_layer().open(partial, O_RDWR | O_CREAT));
    if (!descriptor) return nullptr;
    if (try_lock(descriptor, LOCK_EX) && is_still_at(descriptor, partial)) break;
  }
  if (auto entry = existing_entry(folder, key)) {
    unlink(partial.c_str());
    return entry;
  }
  if (!write_entry(partial, descriptor, key, build)) return nullptr;
  if (file_layer().rename(partial, complete) != 0) unlink(partial.c_str());
  auto entry = as_entry(complete, std::move(descriptor), key);
  // Listing the folder after each of many small entries would take quadratic time.
  static std::atomic<std::int64_t> unchecked_bytes = INT64_MAX / 2;
  unchecked_bytes += entry ? entry->size() + kEntryOverheadBytes : 0;
  if (unchecked_bytes > limit / 64) {
    unchecked_bytes = 0;
    evict(folder, limit);
  }
  return entry;
}

}  // namespace

std::string cache_folder() { return find_cache_folder(configure()["cache"]); }

std::shared_ptr<const CacheEntry> cached(std::uint64_t key, const Build& build) {
  const Options settings = configure();
  const std::string folder = find_cache_folder(settings["cache"]);
  if (folder.empty()) return nullptr;
  return shared_entry(folder, versioned(key), settings["cache_bytes"].integer(), build);
}

std::shared_ptr<const CacheEntry> new_private_entry(const Build& build) {
  const std::string folder = cache_folder();
  return folder.empty() ? nullptr : private_entry(folder, build);
}

std::shared_ptr<const CacheEntry> find_cached(std::uint64_t key) {
  const std::string folder = find_cache_folder(configure()["cache"]);
  return folder.empty() ? nullptr : existing_entry(folder, versioned(key));
}

}  // namespace feedline::storage

namespace feedline {

CacheUsage cache_usage() {
  CacheUsage usage{storage::cache_folder()};
  for (const auto& file : storage::own_files(usage.folder)) {
    ++usage.entries;
    usage.bytes += file.first.size;
  }
  return usage;
}

void clear_cache() { storage::evict(storage::cache_folder(), -1); }

}  // namespace feedline
