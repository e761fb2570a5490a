#pragma once

#include <feedline/reader.h>

#include <cstdint>
#include <vector>

namespace feedline {

/// Stands for the length of a sample that cannot be read.
inline constexpr std::int64_t kBadLength = -1;

/// The length of a vector in each sample. Those of a token file come from its index, and others are
/// read, in parallel. The result is kept in the cache if the reader has a content hash.
std::vector<std::int64_t> lengths_of(const Reader& reader, std::size_t field);

/// The class of pending value that a reader gives for a field: a stored vector, or else a batched
/// value.
PendingType vector_pending_type(const Reader& reader, std::size_t field);

}  // namespace feedline
