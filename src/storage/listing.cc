#include "storage/listing.h"

#include <algorithm>

#include "core/parallel.h"
#include "storage/path.h"
#include "storage/remote/client.h"
#include "storage/url.h"

namespace feedline::storage {
namespace {

constexpr int kRemoteThreads = 16;

struct Visit {
  ScannedFolder folder;
  std::vector<decltype(Listing::identity)> ancestors;
  std::vector<std::string> children;
};

void visit(const FileSystem& fs, const std::string& root, const ScanFilter& filter, Visit& node) {
  Listing listing = fs.list(join(root, node.folder.path));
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

bool is_hidden(std::string_view name) {
  return name.starts_with('.') || name == "__MACOSX" || name == "@eaDir" || name == "lost+found";
}

bool FolderTest::operator()(const std::string& path) {
  const Client* client = fs_.client_for(path);
  const bool is_alike = client != nullptr && !path.ends_with('/') &&
                        folder_of(path) == folder_of(last_file_) &&
                        extension(path) == extension(last_file_) &&
                        (!extension(path).empty() || path.size() == last_file_.size());
  if (is_alike && !client->known_status(path)) return false;
  if (fs_.status(path).is_folder) return true;
  last_file_ = path;
  return false;
}

int threads_for(std::string_view path) {
  return std::max(storage_threads(), is_url(path) ? kRemoteThreads : 0);
}

std::vector<ScannedFolder> scan_tree(const FileSystem& fs, const std::string& root,
                                     const ScanFilter& filter) {
  Progress progress("Listing files");
  std::vector<ScannedFolder> folders;
  for (std::vector<Visit> level(1); !level.empty();) {
    parallel_runs(std::ssize(level), threads_for(root), progress, [&](auto begin, auto end) {
      for (auto i = begin; i < end; ++i) {
        visit(fs, root, filter, level[i]);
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
