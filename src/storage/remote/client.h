#pragma once

#include <feedline/value.h>

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include "storage/remote/credential_provider.h"
#include "storage/remote/network.h"

namespace feedline::storage {

/// A dataset's access to servers: the settings under which it was opened, and the sizes and
/// versions of the objects that it has met. Thread-safe.
class Client : public std::enable_shared_from_this<Client> {
 public:
  /// Takes the settings and the credentials that are in force.
  Client();

  bool uses_cache() const { return uses_cache_; }

  std::shared_ptr<Transfer> start(Transfer::Order order, Urgency urgency);
  /// Waits for the transfer. If its credentials were refused and there are new ones, the result is
  /// another, which has ended too.
  std::shared_ptr<Transfer> await(std::shared_ptr<Transfer> transfer);
  /// The same, and throws unless it has succeeded.
  std::shared_ptr<Transfer> complete(std::shared_ptr<Transfer> transfer);

  std::optional<FileStatus> known_status(std::string_view url) const;
  void note_status(std::string_view url, const FileStatus& status);

 private:
  explicit Client(const Options& settings);

  Transfer::Clock::duration timeout_;
  bool uses_cache_;
  CredentialProvider credentials_;
  std::unordered_map<std::uint64_t, FileStatus> known_;  // By the hash of the URL.
};

}  // namespace feedline::storage
