#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "platform/descriptor.h"

namespace feedline::storage {

class Blob;

struct Status {
  bool is_folder;
  std::int64_t size;
  /// For a URL, a hash of its ETag.
  std::int64_t modified_ns;
  /// When the file or its attributes last changed, which unlike `modified_ns` no tool can set. For
  /// a URL without a validator, when it was first seen.
  std::int64_t changed_ns = 0;
  /// 0 where the file system does not keep its numbers.
  std::uint64_t inode = 0;

  /// Differs whenever the bytes may differ.
  std::uint64_t version() const;
};

/// Follows links. None if nothing is there.
std::optional<Status> find_status(const std::string& path);
/// The same, or a NotFoundError.
Status status(const std::string& path);

/// Tells which paths of a list are folders. A URL that is named like the file before it is taken
/// for a file too, since asking about each of many shards would take minutes.
class FolderTest {
 public:
  /// Throws a NotFoundError if it finds nothing there.
  bool operator()(const std::string& path);

 private:
  std::string last_file_;
};

/// An open file or URL. It is read, never mapped: a mapped file that shrinks kills the process.
/// Reads are thread-safe, and their errors name the file.
class File {
 public:
  explicit File(std::string path);
  File(std::string path, platform::Descriptor descriptor);

  const std::string& path() const { return path_; }
  /// Negative for a URL.
  int descriptor() const { return descriptor_.get(); }
  /// When it was opened.
  std::int64_t size() const { return size_; }

  /// Fills all of `out`.
  void read(std::int64_t offset, std::span<std::byte> out) const;
  /// The first `limit` bytes, or all if there are fewer.
  std::string head(std::int64_t limit) const;
  /// Within the `max_sample_bytes` setting.
  std::string contents() const;

 private:
  void measure();

  std::string path_;
  platform::Descriptor descriptor_;
  std::shared_ptr<const Blob> remote_;
  std::int64_t size_ = 0;
};

}  // namespace feedline::storage
