#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "storage/source.h"

namespace feedline::storage {

inline constexpr std::int64_t kTarBlock = 512;

struct TarMember {
  std::string name{};
  /// False for a folder and for a volume's label.
  bool is_file = false;
  /// Why the bytes that follow are not the file's contents, if they are not: "a link", say.
  std::string_view unreadable_as{};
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
std::optional<TarMember> read_tar_member(const Source& archive, std::int64_t offset,
                                         const Gatherer* gatherer = nullptr);

/// Where the next member starts, after the one at `offset` that `read_tar_member` has refused.
std::int64_t skip_damaged_tar_member(const Source& archive, std::int64_t offset);

}  // namespace feedline::storage
