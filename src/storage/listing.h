#pragma once

#include <feedline/file_system.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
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

/// Tells which paths of a list are folders. A URL that is named like the file before it is taken
/// for a file too, since asking about each of many shards would take minutes.
class FolderTest {
 public:
  /// `fs` must outlive it.
  explicit FolderTest(const FileSystem& fs) : fs_(fs) {}

  /// Throws a NotFoundError if it finds nothing there.
  bool operator()(const std::string& path);

 private:
  const FileSystem& fs_;
  std::string last_file_;
};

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
std::vector<ScannedFolder> scan_tree(const FileSystem& fs, const std::string& root,
                                     const ScanFilter& filter);

/// "a" for "a/b/c".
inline std::string_view top_folder(std::string_view path) { return path.substr(0, path.find('/')); }

}  // namespace feedline::storage
