#include "core/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace feedline {

Hash& Hash::add(std::span<const std::byte> bytes) {
  return add(XXH3_64bits(bytes.data(), bytes.size()));
}

}  // namespace feedline
