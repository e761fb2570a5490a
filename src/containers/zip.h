#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "storage/source.h"

namespace feedline::storage {

struct ZipMember {
  std::string name;
  /// As stored.
  Source data;
  Compression compression;
  std::uint32_t checksum;

  /// The whole member, checked.
  std::string contents() const;
  /// The member at any offset, through the cache if it is compressed.
  Source open() const;
};

/// Reads the central directory, also of ZIP64.
std::vector<ZipMember> list_zip(const Source& archive);

}  // namespace feedline::storage
