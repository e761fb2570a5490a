#include "storage/local/file_system.h"

#include <dirent.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "core/error.h"
#include "storage/local/file.h"
#include "storage/local/file_blob.h"

namespace feedline::storage {
namespace {

struct CloseFolder {
  void operator()(DIR* folder) const { closedir(folder); }
};

bool is_folder(DIR* parent, const dirent& entry) {
  if (entry.d_type != DT_LNK && entry.d_type != DT_UNKNOWN) return entry.d_type == DT_DIR;
  struct stat target{};
  return fstatat(dirfd(parent), entry.d_name, &target, 0) == 0 && S_ISDIR(target.st_mode);
}

class LocalFileSystem final : public FileSystem {
 public:
  std::unique_ptr<const File> open(std::string path) const override {
    return std::make_unique<LocalFile>(std::move(path));
  }

  std::optional<FileStatus> find_status(const std::string& path) const override {
    return find_local_status(path);
  }

  Listing list(const std::string& path) const override {
    const std::unique_ptr<DIR, CloseFolder> folder(opendir(path.c_str()));
    struct stat self{};
    if (!folder || fstat(dirfd(folder.get()), &self) != 0) throw_system_error(path, errno);

    Listing listing{{}, {}, {self.st_dev, self.st_ino}};
    while (true) {
      errno = 0;
      const dirent* entry = readdir(folder.get());
      if (entry == nullptr) break;
      const std::string_view name = entry->d_name;
      if (name == "." || name == "..") continue;
      (is_folder(folder.get(), *entry) ? listing.folders : listing.files).emplace_back(name);
    }
    if (errno != 0) throw_system_error(path, errno);
    std::ranges::sort(listing.files);
    std::ranges::sort(listing.folders);
    return listing;
  }

  std::shared_ptr<const Blob> open_blob(std::string path,
                                        const FileStatus& expected) const override {
    return file_blob(std::move(path), expected);
  }

  Client* client_for(std::string_view /*path*/) const override { return nullptr; }
};

}  // namespace

const FileSystem& local_file_system() {
  // Threads may still read while the process exits.
  static const auto* const system = new LocalFileSystem;
  return *system;
}

}  // namespace feedline::storage
