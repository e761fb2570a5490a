#pragma once

#include <cstddef>
#include <cstdint>

namespace feedline::platform {

/// Asks for transparent huge pages behind a mapping. It is only advice.
void prefer_huge_pages(void* memory, std::size_t bytes);

std::int64_t physical_memory_bytes();

}  // namespace feedline::platform
