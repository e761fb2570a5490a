#pragma once

#include <feedline/file_system.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace feedline {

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
    /// Null for a local file.
    storage::Client* client;
  };

  /// Up to here, copying bytes that are not wanted costs less than another read.
  static constexpr std::int64_t kNearBytes = 4096;
  /// In a `Reader::Location`: what is made of that sample needs all of it.
  static constexpr std::size_t kEveryField = SIZE_MAX;

  void add(const storage::Blob& blob, std::int64_t offset, std::int64_t size) {
    look_up_rows();
    merge_in({&blob, offset, size});
  }

  /// For a record whose offset and size in `whole` start `row`, which must outlive the plan. A
  /// shuffled row is seldom in the processor's cache, so it is only prefetched until
  /// `look_up_rows`.
  void add_row(const Stretch& whole, const std::int64_t* row) {
    if (!rows_.empty() && rows_.back().second == row) return;
    __builtin_prefetch(row);
    rows_.emplace_back(whole, row);
  }

  /// The planner calls it before it asks for the stretches.
  void look_up_rows() {
    for (const auto& [whole, row] : rows_) {
      if (row[0] >= 0 && row[1] > 0 && row[1] <= whole.size - row[0])
        merge_in({whole.blob, whole.offset + row[0], row[1]});
    }
    rows_.clear();
  }

  /// For a file that is opened through `fs` to read one sample.
  void add_file(const FileSystem& fs, std::string path) {
    if (!files_.empty() && files_.back().path == path) return;
    storage::Client* const client = fs.client_for(path);
    files_.push_back({std::move(path), client});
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
    rows_.clear();
    files_.clear();
    postponed_.clear();
  }

 private:
  void merge_in(const Stretch& next) {
    if (!stretches_.empty()) {
      Stretch& last = stretches_.back();
      if (last.blob == next.blob && next.offset >= last.offset &&
          next.offset <= last.offset + last.size + kNearBytes) {
        last.size = std::max(last.size, next.offset + next.size - last.offset);
        return;
      }
    }
    stretches_.push_back(next);
  }

  std::vector<Stretch> stretches_;
  std::vector<std::pair<Stretch, const std::int64_t*>> rows_;
  std::vector<WholeFile> files_;
  std::map<const void*, std::function<void()>> postponed_;
};

}  // namespace feedline
