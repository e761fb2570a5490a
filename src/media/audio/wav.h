#pragma once

#include <cstdint>

namespace feedline::media {

/// Whether a chunk of samples that states `stated` bytes, and has `left`, has lost some.
inline bool is_cut_short(std::int64_t stated, std::int64_t left, std::int64_t file_size) {
  // Programs that write to a pipe cannot know the size, and state one of about 2 or 4 GiB.
  constexpr std::int64_t kPlaceholderBytes = 0x7E000000;
  // Some writers put the whole file's size there.
  const bool is_mistaken = stated == file_size || stated == file_size - 8;
  return stated > left && stated < kPlaceholderBytes && !is_mistaken;
}

}  // namespace feedline::media
