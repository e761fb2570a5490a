#pragma once

#include <feedline/file_system.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <unordered_set>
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
  /// For `Reader::plan_reads`: no bytes are wanted yet, but the sample should be opened.
  static constexpr std::size_t kNoField = SIZE_MAX - 1;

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

  /// For something that several samples share, such as a chunk. True once for each `key`.
  bool is_first_mention(std::uint64_t key) { return mentioned_.insert(key).second; }

  /// Keeps the owner of a blob alive until `clear`, for a reader that may close it sooner.
  void hold(const std::shared_ptr<const void>& owner) {
    if (owners_.empty() || owners_.back() != owner) owners_.push_back(owner);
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
    ++postponements_;
  }
  /// The same for a subject that a hash names.
  void postpone(std::uint64_t subject, std::function<void()> work) {
    postpone(std::bit_cast<const void*>(subject), std::move(work));
  }
  /// Grows with each call of `postpone`.
  std::int64_t postponements() const { return postponements_; }

  std::span<const Stretch> stretches() const { return stretches_; }
  std::span<const WholeFile> files() const { return files_; }
  const std::map<const void*, std::function<void()>>& postponed() const { return postponed_; }

  void clear() {
    stretches_.clear();
    rows_.clear();
    files_.clear();
    postponed_.clear();
    owners_.clear();
    if (!mentioned_.empty()) mentioned_.clear();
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
  std::int64_t postponements_ = 0;
  std::vector<std::shared_ptr<const void>> owners_;
  std::unordered_set<std::uint64_t> mentioned_;
};

}  // namespace feedline
