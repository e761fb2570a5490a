#pragma once

#include <cstdint>
#include <memory>

#include "storage/remote/transfer.h"

// Where readers find the transfers that were started for them. It owns nothing. Thread-safe.

namespace feedline::storage {

/// No prefetched transfer is longer.
inline constexpr std::int64_t kLongestPart = std::int64_t{4} << 20;

void add_prefetched(std::uint64_t object, const std::shared_ptr<Transfer>& transfer);
/// The earliest transfer that holds this byte and has not failed, or null.
std::shared_ptr<Transfer> find_prefetched(std::uint64_t object, std::int64_t offset);

}  // namespace feedline::storage
