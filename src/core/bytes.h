#pragma once

#include <cstddef>
#include <cstring>
#include <span>
#include <string_view>

namespace feedline {

inline std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline std::span<const std::byte> as_bytes(std::string_view text) {
  return std::as_bytes(std::span(text));
}

/// The little-endian number at `offset`, which the caller has checked to lie within `bytes`.
template <class T>
T load(std::string_view bytes, std::size_t offset = 0) {
  T value{};
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

}  // namespace feedline
