#pragma once

#include <feedline/file_system.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "formats/hdf5/cursor.h"
#include "storage/source.h"

namespace feedline::hdf5 {

inline constexpr std::string_view kSignature = "\x89HDF\r\n\x1a\n";

/// An HDF5 file's bytes, by their addresses. It takes no lock on the file. Thread-safe.
class File : public std::enable_shared_from_this<File> {
 public:
  /// Reads the superblock.
  File(FileSystemPtr fs, std::string path, bool trusts_paths);

  Address root() const { return root_; }
  const Widths& widths() const { return widths_; }
  const storage::Source& source() const { return source_; }
  /// A hash of the file's version and of something in it.
  std::uint64_t key(std::string_view kind, Address address) const {
    return source_.identity().add(kind).add(address).value();
  }

  Cursor cursor(std::string_view bytes) const { return {bytes, widths_}; }
  /// For the file's structure, whose parts are small.
  std::string read(Address address, std::int64_t size) const;
  /// The same, but fewer bytes at the file's end.
  std::string peek(Address address, std::int64_t size) const;
  /// The same for a part that starts with `signature`, which may be empty. The result lacks that.
  std::string read_signed(Address address, std::int64_t size, std::string_view signature) const;
  /// The same for one that a checksum follows, which `size` does not count.
  std::string read_checked(Address address, std::int64_t size, std::string_view signature) const;
  /// `read_checked`, through the ChunkCache.
  std::shared_ptr<const std::string> read_cached(Address address, std::int64_t size,
                                                 std::string_view signature) const;

  /// The file that a link names. Throws a DataError if it leads out of this one's folder.
  std::shared_ptr<const File> open_linked(std::string_view name) const;

 private:
  void read_superblock(Address found_at);

  FileSystemPtr fs_;
  std::string path_;
  bool trusts_paths_;
  storage::Source source_;
  Widths widths_;
  Address root_ = kUndefined;
};

using FilePtr = std::shared_ptr<const File>;

/// Throws a DataError unless `is_valid`.
inline void check(bool is_valid, std::string_view part, Address address) {
  if (!is_valid) fail<DataError>("the {} at byte {} is damaged", part, address);
}

}  // namespace feedline::hdf5
