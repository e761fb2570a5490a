#include "storage/listing.h"

#include <dirent.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <memory>

#include "core/error.h"
#include "core/parallel.h"
#include "storage/path.h"
#include "storage/remote/lookup.h"
#include "storage/url.h"

namespace feedline::storage {
namespace {

constexpr int kRemoteThreads = 16;

struct CloseFolder {
  void operator()(DIR* folder) const { closedir(folder); }
};

bool is_folder(DIR* parent, const dirent& entry) {
  if (entry.d_type != DT_LNK && entry.d_type != DT_UNKNOWN) return entry.d_type == DT_DIR;
  struct stat target{};
  return fstatat(dirfd(parent), entry.d_name, &target, 0) == 0 && S_ISDIR(target.st_mode);
}

struct Visit {
  ScannedFolder folder;
  std::vector<decltype(Listing::identity)> ancestors;
  std::vector<std::string> children;
};

void visit(const std::string& root, const ScanFilter& filter, Visit& node) {
  Listing listing = list_folder(join(root, node.folder.path));
  if (std::ranges::find(node.ancestors, listing.identity) != node.ancestors.end()) return;
  node.ancestors.push_back(listing.identity);

  std::erase_if(listing.files, [&](const std::string& name) {
    return is_hidden(name) || !filter.keep_file(name);
  });
  std::size_t text_bytes = 0;
  for (const std::string& name : listing.files) text_bytes += name.size();
  node.folder.files.reserve(listing.files.size(), text_bytes);
  for (const std::string& name : listing.files) node.folder.files.push_back(name);

  for (const std::string& name : listing.folders) {
    if (is_hidden(name) || (node.folder.path.empty() && !filter.keep_top_folder(name))) continue;
    node.children.push_back(join(node.folder.path, name));
  }
}

}  // namespace

Listing list_folder(const std::string& path) {
  if (is_url(path)) return list_remote_folder(path);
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

bool is_hidden(std::string_view name) {
  return name.starts_with('.') || name == "__MACOSX" || name == "@eaDir" || name == "lost+found";
}

int threads_for(std::string_view path) {
  return std::max(storage_threads(), is_url(path) ? kRemoteThreads : 0);
}

std::vector<ScannedFolder> scan_tree(const std::string& root, const ScanFilter& filter) {
  Progress progress("Listing files");
  std::vector<ScannedFolder> folders;
  for (std::vector<Visit> level(1); !level.empty();) {
    parallel_runs(std::ssize(level), threads_for(root), progress, [&](auto begin, auto end) {
      for (auto i = begin; i < end; ++i) {
        visit(root, filter, level[i]);
        progress.advance(level[i].folder.files.size());
      }
    });
    std::vector<Visit> below;
    for (Visit& node : level) {
      for (std::string& child : node.children) {
        below.push_back({{std::move(child), {}}, node.ancestors, {}});
      }
      folders.push_back(std::move(node.folder));
    }
    level = std::move(below);
  }
  std::ranges::sort(folders, {}, [](const ScannedFolder& folder) {
    return std::pair<std::string_view, std::string_view>(top_folder(folder.path), folder.path);
  });
  return folders;
}

}  // namespace feedline::storage
