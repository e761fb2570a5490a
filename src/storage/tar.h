#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "storage/source.h"

namespace feedline::storage {

inline constexpr std::int64_t kTarBlock = 512;

struct TarMember {
  std::string name;
  bool is_file = false;
  /// Of its data, which may run past the end of a cut archive.
  std::int64_t offset = 0;
  std::int64_t size = 0;

  /// Where the next member's header is.
  std::int64_t end() const { return offset + ((size + kTarBlock - 1) / kTarBlock * kTarBlock); }
};

/// Whether `block` starts with a header whose checksum matches.
bool is_tar_header(std::string_view block);

/// The member whose headers (ustar, GNU or pax) start at `offset`; none for a block of zeros.
/// Damage is a DataError.
std::optional<TarMember> read_tar_member(const Source& archive, std::int64_t offset);

}  // namespace feedline::storage
