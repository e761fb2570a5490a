#include "platform/memory.h"

#include <sys/mman.h>

namespace feedline::platform {

void prefer_huge_pages(void* memory, std::size_t bytes) { madvise(memory, bytes, MADV_HUGEPAGE); }

}  // namespace feedline::platform
