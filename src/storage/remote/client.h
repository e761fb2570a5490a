#pragma once

#include <feedline/value.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include "storage/remote/credential_provider.h"
#include "storage/remote/hub.h"
#include "storage/remote/network.h"

namespace feedline::storage {

/// A dataset's access to servers: the settings under which it was opened, and the sizes and
/// versions of the objects that it has met. Thread-safe.
class Client : public std::enable_shared_from_this<Client> {
 public:
  /// Takes the settings and the credentials that are in force.
  Client();

  bool uses_cache() const { return uses_cache_; }
  Hub& hub() { return hub_; }
  /// Whether the server has answered a request for a part of the object with all of it.
  bool lacks_ranges(std::string_view url) const;

  std::shared_ptr<Transfer> start(Transfer::Order order, Urgency urgency);
  /// Waits for the transfer. If its credentials were refused and there are new ones, or the
  /// bucket is in another region, the result is another, which has ended too.
  std::shared_ptr<Transfer> await(std::shared_ptr<Transfer> transfer);
  /// The same, and throws unless it has succeeded.
  std::shared_ptr<Transfer> complete(std::shared_ptr<Transfer> transfer);

  std::optional<FileStatus> known_status(std::string_view url) const;
  void note_status(std::string_view url, const FileStatus& status);

 private:
  explicit Client(const Options& settings);

  http::Request request_for(const Transfer::Order& order);
  /// Whether the refusal names a region that the request was not for.
  bool learn_region(const Transfer& refused);

  Transfer::Clock::duration timeout_;
  bool uses_cache_;
  CredentialProvider credentials_;
  CredentialProvider google_credentials_;
  Hub hub_;
  std::shared_ptr<ServerNotes> notes_ = std::make_shared<ServerNotes>();
  std::map<std::string, std::string, std::less<>>
      regions_;  // Of buckets that are not in the usual one.
  std::unordered_map<std::uint64_t, FileStatus> known_;  // By the hash of the URL.
};

}  // namespace feedline::storage
