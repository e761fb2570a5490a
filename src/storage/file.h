#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "storage/descriptor.h"

namespace feedline::storage {

struct Status {
  bool is_folder;
  std::int64_t size;
  std::int64_t modified_ns;
};

/// Follows links. None if nothing is there.
std::optional<Status> find_status(const std::string& path);
/// The same, or a NotFoundError.
Status status(const std::string& path);

/// An open file. It is read, never mapped: a mapped file that shrinks kills the process. Reads are
/// thread-safe, and their errors name the file.
class File {
 public:
  explicit File(std::string path);
  File(std::string path, Descriptor descriptor);

  const std::string& path() const { return path_; }
  int descriptor() const { return descriptor_.get(); }
  /// When it was opened.
  std::int64_t size() const { return size_; }

  /// Spares each read the upkeep of the access time, if the file is the user's own.
  void keep_access_time() const;

  /// Fills all of `out`.
  void read(std::int64_t offset, std::span<std::byte> out) const;
  /// The first `limit` bytes, or all if there are fewer.
  std::string head(std::int64_t limit) const;
  /// Within the `max_sample_bytes` setting.
  std::string contents() const;

 private:
  void measure();

  std::string path_;
  Descriptor descriptor_;
  std::int64_t size_ = 0;
};

}  // namespace feedline::storage
