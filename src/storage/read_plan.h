#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace feedline {
namespace storage {
class Blob;
class Client;
}  // namespace storage

/// The stretches of storage that some samples will need, in order, with neighbours merged. It must
/// not outlive their dataset.
class ReadPlan {
 public:
  struct Stretch {
    const storage::Blob* blob;
    std::int64_t offset;
    std::int64_t size;
  };

  struct WholeFile {
    std::string path;
    const std::shared_ptr<storage::Client>* client;
  };

  /// Up to here, copying bytes that are not wanted costs less than another read.
  static constexpr std::int64_t kNearBytes = 4096;
  /// In a `Reader::Location`: what is made of that sample needs all of it.
  static constexpr std::size_t kEveryField = SIZE_MAX;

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

  /// For a file that is opened to read one sample, within a scope of the reader's `client`.
  void add_file(std::string path, const std::shared_ptr<storage::Client>& client) {
    if (files_.empty() || files_.back().path != path) files_.push_back({std::move(path), &client});
  }

  /// For a sample whose place is known only after slow work on `subject`, such as indexing a shard.
  /// The planner may do such work side by side, and then plan again.
  // NOLINTNEXTLINE(performance-unnecessary-value-param): it is moved if the subject is new.
  void postpone(const void* subject, std::function<void()> work) {
    postponed_.try_emplace(subject, std::move(work));
  }

  std::span<const Stretch> stretches() const { return stretches_; }
  std::span<const WholeFile> files() const { return files_; }
  const std::map<const void*, std::function<void()>>& postponed() const { return postponed_; }

  void clear() {
    stretches_.clear();
    files_.clear();
    postponed_.clear();
  }

 private:
  std::vector<Stretch> stretches_;
  std::vector<WholeFile> files_;
  std::map<const void*, std::function<void()>> postponed_;
};

}  // namespace feedline
