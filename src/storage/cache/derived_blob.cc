#include <algorithm>
#include <atomic>
#include <deque>

#include "core/error.h"
#include "core/fork.h"
#include "core/settings.h"
#include "storage/blob.h"
#include "storage/cache/cache.h"
#include "storage/local/handle_pool.h"

namespace feedline::storage {
namespace {

/// What a blob holds when the cache cannot. Unlike a vector, it grows without a second copy.
class MemoryCopy {
 public:
  explicit MemoryCopy(bool is_bounded) : is_bounded_(is_bounded) {}
  MemoryCopy(const MemoryCopy&) = delete;
  MemoryCopy& operator=(const MemoryCopy&) = delete;
  ~MemoryCopy() { total -= counted_; }

  std::int64_t size() const { return std::ssize(bytes_); }

  void append(std::span<const std::byte> bytes) {
    with_context("the cache cannot be written, and memory has to serve",
                 [&] { checked_sample_bytes(size() + std::ssize(bytes)); });
    if (is_bounded_) count(std::ssize(bytes));
    bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
  }

  void read(std::int64_t offset, std::span<std::byte> out) const {
    std::copy(bytes_.begin() + offset, bytes_.begin() + offset + std::ssize(out), out.data());
  }

 private:
  static constexpr std::int64_t kMostBytes = std::int64_t{256} << 20;
  static inline std::atomic<std::int64_t> total = 0;

  void count(std::int64_t bytes) {
    counted_ += bytes;
    total += bytes;
    if (total <= kMostBytes) return;
    fail<IoError>(
        "the cache in '{}' is full or cannot be written, and memory stands in for {} MiB at most: "
        "make room, set cache= to another folder, or decompress the files",
        cache_folder(), kMostBytes >> 20);
  }

  bool is_bounded_;
  std::int64_t counted_ = 0;
  std::deque<std::byte> bytes_;
};

class DerivedBlob final : public Blob {
 public:
  DerivedBlob(std::uint64_t key, std::function<void(const Sink&)> make,
              std::shared_ptr<const Blob> original)
      : key_(key), make_(std::move(make)), original_(std::move(original)) {
    const auto size = with_entry([](const CacheEntry& entry) { return entry.size(); });
    size_ = size ? *size : in_memory().size();
  }

  std::int64_t size() const override { return size_; }

  void read(std::int64_t offset, std::span<std::byte> out) const override {
    require_unchanged();
    if (!has_memory_ && read_from_cache(offset, out)) return count_read(std::ssize(out));
    if (in_memory().size() != size_)
      fail<IoError>("the file has changed since the dataset was opened");
    in_memory().read(offset, out);
  }

  void require_unchanged() const override {
    if (original_) original_->require_unchanged();
  }

 private:
  struct NoCache : std::exception {};

  bool read_from_cache(std::int64_t offset, std::span<std::byte> out) const {
    const auto is_valid =
        with_entry([&](const CacheEntry& entry) { return entry.read(offset, out); });
    if (is_valid != false) return is_valid.has_value();
    // A damaged entry has been removed, and is built again.
    const auto fresh = open();
    return fresh && fresh->read(offset, out);
  }

  std::shared_ptr<const CacheEntry> open() const {
    bool was_built = false;
    auto entry = cached(key_, [&](CacheWriter& writer) {
      make_([&](auto bytes) { writer.append(bytes); });
      was_built = true;
    });
    if (entry && was_built && size_ > 0) set_pin(entry->pin(), (size_ + 1) / 2);
    return entry;
  }

  /// An entry that had to be built again stays until half of its size has been read. Otherwise a
  /// shuffle over more shards than the cache holds would build a whole shard for each sample.
  void set_pin(std::shared_ptr<const void> pin, std::int64_t bytes_to_read) const {
    const std::scoped_lock lock(fork_safe_mutex<DerivedBlob>());
    pin_.swap(pin);
    bytes_to_read_ = bytes_to_read;
  }

  void count_read(std::int64_t bytes) const {
    if (bytes_to_read_ > 0 && bytes_to_read_.fetch_sub(bytes) <= bytes) set_pin(nullptr, 0);
  }

  template <class Use>
  auto with_entry(const Use& use) const
      -> std::optional<std::invoke_result_t<Use, const CacheEntry&>> {
    const auto open_or_throw = [&] {
      if (auto entry = open()) return entry;
      throw NoCache();
    };
    try {
      return handles_.with<CacheEntry>(open_or_throw, use);
    } catch (const NoCache&) {
      return std::nullopt;
    }
  }

  const MemoryCopy& in_memory() const {
    if (has_memory_) return *memory_;
    auto made = std::make_unique<MemoryCopy>(original_ != nullptr);
    make_([&](std::span<const std::byte> bytes) { made->append(bytes); });
    const std::scoped_lock lock(fork_safe_mutex<DerivedBlob>());
    if (!has_memory_) memory_ = std::move(made);
    has_memory_ = true;
    return *memory_;
  }

  std::uint64_t key_;
  std::function<void(const Sink&)> make_;
  std::shared_ptr<const Blob> original_;
  std::int64_t size_ = 0;  // 0 during the first build.
  HandlePool handles_;
  mutable std::shared_ptr<const void> pin_;
  mutable std::atomic<std::int64_t> bytes_to_read_ = 0;
  mutable std::atomic<bool> has_memory_ = false;
  mutable std::unique_ptr<const MemoryCopy> memory_;
};

}  // namespace

std::shared_ptr<const Blob> derived_blob(std::uint64_t key, std::function<void(const Sink&)> make) {
  return std::make_shared<DerivedBlob>(key, std::move(make), nullptr);
}

std::shared_ptr<const Blob> converted_blob(std::uint64_t key, std::function<void(const Sink&)> make,
                                           std::shared_ptr<const Blob> original) {
  return std::make_shared<DerivedBlob>(key, std::move(make), std::move(original));
}

}  // namespace feedline::storage
