#pragma once

#include <feedline/export.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// How a format reaches its bytes. Every path here is a local path, or a URL that starts with
// http://, https:// or s3://. Every error's message names the path.

namespace feedline {
namespace storage {
class Blob;
class Client;
}  // namespace storage

struct FEEDLINE_API FileStatus {
  bool is_folder = false;
  /// In bytes. It means nothing for a folder.
  std::int64_t size = 0;
  /// When the bytes were last written, in nanoseconds since 1970. For a URL, a hash of its ETag.
  std::int64_t modified_ns = 0;
  /// When the file or its attributes last changed, which unlike `modified_ns` no tool can set. For
  /// a URL it is 0, unless the server names no version: then it is when the file was first seen.
  std::int64_t changed_ns = 0;
  /// 0 for a URL, and on a file system that does not keep its numbers.
  std::uint64_t inode = 0;

  /// Returns a number that differs whenever the bytes may differ, for `Reader::content_hash`.
  std::uint64_t version() const;
};

/// What a folder holds: names without the folder, sorted by their bytes. Hidden names are included.
/// A link counts as what it leads to, and a broken one as a file.
struct Listing {
  std::vector<std::string> files;
  std::vector<std::string> folders;
  /// Equal for two paths of one folder, which shows when links lead in a circle.
  std::pair<std::uint64_t, std::uint64_t> identity;
};

/// A file that is open for reading at any offset. It may outlive its FileSystem. A local one holds
/// a descriptor until it is destroyed, so a format with thousands of files opens each one when it
/// reads it. Thread-safe.
class FEEDLINE_API File {
 public:
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  virtual ~File();

  /// Returns the path by which it was opened.
  const std::string& path() const { return path_; }
  /// Returns its size in bytes when it was opened.
  virtual std::int64_t size() const = 0;
  /// Returns the status of the file that was opened, even if its path has since gone to another.
  virtual FileStatus status() const = 0;

  /// Fills all of `out` with the bytes from `offset` on. Throws an IoError if the file ends sooner,
  /// if storage fails, or if the server now has another version of it.
  virtual void read(std::int64_t offset, std::span<std::byte> out) const = 0;
  /// Returns the first `limit` bytes, or all if there are fewer. It fails as `read` does.
  std::string head(std::int64_t limit) const;
  /// Returns all the bytes. More than the setting `max_sample_bytes` is a DataError.
  std::string contents() const;

 protected:
  explicit File(std::string path) : path_(std::move(path)) {}

 private:
  std::string path_;
};

/// The files of one dataset. `open` makes a FileSystem for each dataset, and hands it to the
/// format, which keeps it for as long as it opens files.
///
/// It reaches URLs with the settings and the credentials that were in force when it was made. It
/// asks a server about a file once, and keeps to the version that it saw then.
///
/// Thread-safe. Feedline implements it; programs do not derive from it.
class FEEDLINE_API FileSystem {
 public:
  FileSystem(const FileSystem&) = delete;
  FileSystem& operator=(const FileSystem&) = delete;
  virtual ~FileSystem();

  /// Opens the file at `path`, and never returns null. Throws a NotFoundError if nothing is there,
  /// a DataError for a folder, a pipe or a device, and an IoError for any other failure.
  virtual std::unique_ptr<const File> open(std::string path) const = 0;

  /// Returns the status of `path`, or none if nothing is there. Links are followed. In a bucket, a
  /// folder is a prefix of keys up to a slash. Throws an IoError if storage cannot tell.
  virtual std::optional<FileStatus> find_status(const std::string& path) const = 0;
  /// The same, but throws a NotFoundError if nothing is there.
  FileStatus status(const std::string& path) const;

  /// Returns what the folder at `path` holds. Throws an IoError if it cannot be listed, and an
  /// OptionError for an http(s) URL, since HTTP has no listings.
  virtual Listing list(const std::string& path) const = 0;

  /// For Feedline's own formats: the version `expected` of a file, to be read for as long as the
  /// dataset lives. It holds no descriptor of its own.
  virtual std::shared_ptr<const storage::Blob> open_blob(std::string path,
                                                         const FileStatus& expected) const = 0;
  /// For Feedline's own prefetching: the client that fetches `path`, or null if the path is local.
  /// It lives as long as the file system.
  virtual storage::Client* client_for(std::string_view path) const = 0;

 protected:
  FileSystem() = default;
};

using FileSystemPtr = std::shared_ptr<const FileSystem>;

/// Returns a new file system with the present settings and credentials, for a reader that is made
/// without `open`. It makes no request until a URL is used. Thread-safe.
FEEDLINE_API FileSystemPtr make_file_system();

}  // namespace feedline
