#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace feedline::storage {

/// Many short strings in one block of memory, at 8 bytes each beyond their text.
class Names {
 public:
  void push_back(std::string_view name) {
    text_ += name;
    ends_.push_back(text_.size());
  }
  void reserve(std::size_t count, std::size_t text_bytes) {
    ends_.reserve(count);
    text_.reserve(text_bytes);
  }

  std::int64_t size() const { return std::ssize(ends_); }
  std::size_t text_bytes() const { return text_.size(); }
  std::string_view operator[](std::int64_t index) const {
    const std::size_t begin = index == 0 ? 0 : ends_[index - 1];
    return std::string_view(text_).substr(begin, ends_[index] - begin);
  }

 private:
  std::string text_;
  std::vector<std::size_t> ends_;
};

/// Names sorted by their bytes. A link counts as what it leads to, and a broken one as a file.
struct Listing {
  std::vector<std::string> files;
  std::vector<std::string> folders;
  /// Device and inode.
  std::pair<std::uint64_t, std::uint64_t> identity;
};

Listing list_folder(const std::string& path);

/// Dot files, and the folders that archivers and network drives add.
bool is_hidden(std::string_view name);

/// For work that mostly waits on the storage of `path`.
int threads_for(std::string_view path);

struct ScannedFolder {
  /// Relative to the root, which itself is "".
  std::string path;
  Names files;
};

/// Both are called from many threads at once.
struct ScanFilter {
  std::function<bool(const std::string& name)> keep_file;
  /// Asked of the root's own folders only.
  std::function<bool(const std::string& name)> keep_top_folder;
};

/// Lists a tree in parallel, leaving out what is hidden. Folders come sorted by their top folder
/// and then by path, as torchvision orders them. Links are followed unless they lead in a circle.
std::vector<ScannedFolder> scan_tree(const std::string& root, const ScanFilter& filter);

/// "a" for "a/b/c".
inline std::string_view top_folder(std::string_view path) { return path.substr(0, path.find('/')); }

}  // namespace feedline::storage
