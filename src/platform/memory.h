#pragma once

#include <cstddef>

namespace feedline::platform {

/// Asks for transparent huge pages behind a mapping. It is only advice.
void prefer_huge_pages(void* memory, std::size_t bytes);

}  // namespace feedline::platform
