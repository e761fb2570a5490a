#pragma once

#include <sys/types.h>
#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace feedline::storage {

/// The system calls by which datasets and the cache are opened, read and written. Each fails with
/// -1 and errno. Tests override them to inject faults. Thread-safe.
class FileLayer {
 public:
  static constexpr std::int64_t kOwnPosition = -1;

  FileLayer() = default;
  FileLayer(const FileLayer&) = delete;
  FileLayer& operator=(const FileLayer&) = delete;
  virtual ~FileLayer() = default;

  /// A file that it creates is for its owner alone, since it may hold a copy of private data.
  virtual int open(const std::string& path, int flags);
  virtual ssize_t read(int descriptor, std::span<std::byte> out, std::int64_t offset);
  virtual ssize_t write(int descriptor, std::span<const iovec> parts, std::int64_t offset);
  virtual int rename(const std::string& from, const std::string& to);
};

FileLayer& file_layer();
/// Null restores the system's own. `layer` must outlive every read that may use it.
void replace_file_layer(FileLayer* layer);

inline iovec part_to_write(std::span<const std::byte> bytes) {
  return {const_cast<std::byte*>(bytes.data()), bytes.size()};
}

}  // namespace feedline::storage
