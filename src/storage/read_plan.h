#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace feedline {
namespace storage {
class Blob;
}

/// The stretches of storage that some samples will need, in order, with neighbours merged. It must
/// not outlive their dataset.
class ReadPlan {
 public:
  struct Stretch {
    const storage::Blob* blob;
    std::int64_t offset;
    std::int64_t size;
  };

  /// Up to here, copying bytes that are not wanted costs less than another read.
  static constexpr std::int64_t kNearBytes = 4096;

  void add(const storage::Blob& blob, std::int64_t offset, std::int64_t size) {
    if (!stretches_.empty()) {
      Stretch& last = stretches_.back();
      if (last.blob == &blob && offset >= last.offset &&
          offset <= last.offset + last.size + kNearBytes) {
        last.size = std::max(last.size, offset + size - last.offset);
        return;
      }
    }
    stretches_.push_back({&blob, offset, size});
  }

  std::span<const Stretch> stretches() const { return stretches_; }
  void clear() { stretches_.clear(); }

 private:
  std::vector<Stretch> stretches_;
};

}  // namespace feedline
