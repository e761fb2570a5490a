#pragma once

#include <feedline/reader.h>

#include <algorithm>
#include <ranges>
#include <vector>

namespace feedline {

/// `Reader::chunk_starts` for `size` samples of `base`, of which the nth is `base_index(nth)`. The
/// runs keep to the base's chunks if those indices rise or fall throughout.
template <class BaseIndex>
std::vector<std::int64_t> chunks_of_subset(const Reader& base, std::int64_t size,
                                           const BaseIndex& base_index) {
  const std::vector<std::int64_t> own = base.chunk_starts();
  const auto chunk_of = [&](std::int64_t nth) {
    return std::ranges::upper_bound(own, base_index(nth));
  };
  std::vector<std::int64_t> starts;
  for (std::int64_t nth = 0; nth < size && !own.empty();) {
    starts.push_back(nth);
    const auto chunk = chunk_of(nth);
    const auto rest = std::views::iota(nth + 1, size);
    const auto end =
        std::ranges::partition_point(rest, [&](auto later) { return chunk_of(later) == chunk; });
    nth = end != rest.end() ? *end : size;
  }
  return starts;
}

}  // namespace feedline
