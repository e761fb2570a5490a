#pragma once

#include <feedline/file_system.h>

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "storage/remote/http.h"

namespace feedline::storage {

/// A dataset's access to the Hugging Face Hub, by the usual variables as they are when it is made.
/// It keeps to the first commit of a repository that it hears of. Thread-safe.
class Hub {
 public:
  Hub();

  /// Then only the local cache is read.
  bool is_offline() const { return is_offline_; }
  bool has_token() const { return !token().empty(); }

  http::Request file_request(std::string_view url) const;
  /// For the first page of all that lies below a folder, or for the page at `next`.
  http::Request tree_request(std::string_view url, std::string_view next) const;
  /// Returns false if the repository was at another commit before.
  bool pin(std::string_view url, const std::string& commit);

  /// Where the local cache would hold that file or folder. None while the commit is unknown.
  std::optional<std::string> cached_path(std::string_view url) const;

  /// None unless it lies within a folder that has been listed.
  std::optional<Listing> known_listing(const std::string& folder) const;
  bool is_within_listing(const std::string& url) const;
  void note_listings(std::map<std::string, Listing> listings);

 private:
  std::string token() const;
  std::string commit_of(std::string_view url) const;
  http::Request request(std::string address) const;

  std::string endpoint_;
  std::string token_;
  std::string token_file_;
  std::string cache_;
  bool is_offline_;
  // By the URLs of repositories, and of folders.
  std::map<std::string, std::string, std::less<>> commits_;
  std::map<std::string, Listing> listings_;
};

}  // namespace feedline::storage
