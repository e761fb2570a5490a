#pragma once

#include <algorithm>
#include <map>
#include <string>

#include "storage/listing.h"

namespace feedline {

/// Lists each folder once, however many questions are asked about it. Hidden names are left out.
class Listings {
 public:
  /// `fs` must outlive it.
  explicit Listings(const FileSystem& fs) : fs_(fs) {}

  const FileSystem& file_system() const { return fs_; }

  /// For a folder that has been listed already.
  void note(const std::string& folder, const Listing& listing) { known_[folder] = listing; }

  /// The result lives as long as this object.
  const Listing& of(const std::string& folder) {
    if (const auto found = known_.find(folder); found != known_.end()) return found->second;
    Listing listing = fs_.list(folder);
    std::erase_if(listing.files, storage::is_hidden);
    std::erase_if(listing.folders, storage::is_hidden);
    return known_[folder] = std::move(listing);
  }

 private:
  const FileSystem& fs_;
  std::map<std::string, Listing> known_;
};

inline bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

}  // namespace feedline
