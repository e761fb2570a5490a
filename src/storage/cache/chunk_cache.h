#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <type_traits>

namespace feedline::storage {

/// Something decoded that several samples share, such as a page of a table or a chunk of an array.
/// It does not change once it is in the cache.
class Chunk {
 public:
  virtual ~Chunk() = default;

  /// The memory that it holds.
  virtual std::int64_t bytes() const = 0;
};

/// The decoded chunks of all datasets, within the setting `chunk_cache_bytes`. Those that were not
/// used lately are evicted first, and live on while someone holds them. Thread-safe. A forked child
/// starts with an empty cache.
class ChunkCache {
 public:
  /// Returns the chunk for `key`, which covers its class and all that its contents depend on. If it
  /// is absent, one thread calls `decode` while others that want it wait. Errors are not kept.
  template <std::invocable Decode, class T = std::invoke_result_t<Decode>>
  static std::shared_ptr<const T> get(std::uint64_t key, const Decode& decode) {
    if (std::shared_ptr<const T> found = find<T>(key)) return found;
    return std::static_pointer_cast<const T>(
        insert(key, [&] { return std::make_shared<const T>(decode()); }));
  }

  /// Returns null unless the chunk is there already.
  template <std::derived_from<Chunk> T = Chunk>
  static std::shared_ptr<const T> find(std::uint64_t key) {
    return std::static_pointer_cast<const T>(look_up(key));
  }

 private:
  static std::shared_ptr<const Chunk> look_up(std::uint64_t key);
  static std::shared_ptr<const Chunk> insert(
      std::uint64_t key, const std::function<std::shared_ptr<const Chunk>()>& decode);
};

}  // namespace feedline::storage
