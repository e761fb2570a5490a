#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

// Aligned blocks of remote objects, as entries of the cache. `object` covers the URL and version.

namespace feedline::storage {

inline constexpr std::int64_t kCachedBlockBytes = std::int64_t{1} << 20;

bool has_block(std::uint64_t object, std::int64_t offset);
/// `out` lies within one block. False if that is missing or damaged.
bool read_from_block(std::uint64_t object, std::int64_t offset, std::span<std::byte> out);
void store_block(std::uint64_t object, std::int64_t offset, std::span<const std::byte> block);

}  // namespace feedline::storage
