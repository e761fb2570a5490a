#pragma once

#include <cstdint>
#include <memory>

#include "storage/remote/transfer.h"

// Where readers find what has been asked for on their behalf. It owns nothing. Thread-safe.

namespace feedline::storage {

/// No transfer that is announced is longer.
inline constexpr std::int64_t kLongestPart = std::int64_t{4} << 20;

void announce(std::uint64_t object, const std::shared_ptr<Transfer>& transfer);
/// The earliest transfer that holds this byte and has not failed, or null.
std::shared_ptr<Transfer> find_announced(std::uint64_t object, std::int64_t offset);

}  // namespace feedline::storage
