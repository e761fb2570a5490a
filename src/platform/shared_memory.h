#pragma once

#include <fcntl.h>
#include <sys/mman.h>

#include <cstddef>

// Inline, because the Python extension uses them and the library does not export them.

namespace feedline::platform {

/// Returns the descriptor of an empty file in memory, or -1. It has no name, takes no room in
/// /dev/shm, and goes with the last process that holds it.
inline int create_shared_memory() { return memfd_create("feedline", MFD_CLOEXEC); }

/// Frees its pages, though processes that were forked since still hold the file.
inline void discard_shared_memory(int file, std::size_t bytes) {
  fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(bytes));
}

}  // namespace feedline::platform
