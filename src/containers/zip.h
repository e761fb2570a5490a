#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "storage/source.h"

namespace feedline::storage {

struct ZipMember {
  /// As stored.
  Source data;
  Compression compression;
  std::uint32_t checksum;

  /// The whole member, checked.
  std::string contents() const;
  /// The member at any offset, through the cache if it is compressed.
  Source open() const;
};

/// What the central directory says of a member.
struct ZipEntry {
  std::string name;
  /// Of its local header.
  std::int64_t offset;
  std::int64_t stored_bytes;
  Compression compression;
  std::uint32_t checksum;

  /// Reads the local header, which says where the data begins.
  ZipMember locate(const Source& archive) const;
  /// Notes that the member will be read.
  void plan(const Source& archive, ReadPlan& reads) const;
};

/// Reads the central directory, also of ZIP64.
std::vector<ZipEntry> list_zip(const Source& archive);

}  // namespace feedline::storage
