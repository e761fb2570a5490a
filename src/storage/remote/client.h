#pragma once

#include <feedline/value.h>

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include "storage/remote/keyring.h"
#include "storage/remote/network.h"

namespace feedline::storage {

/// A dataset's dealings with servers: the settings under which it was opened, and the sizes and
/// versions of the objects that it has met. Thread-safe.
class Client {
 public:
  /// While it lives, this thread's URLs go through `client`, which must outlive it.
  class Scope {
   public:
    explicit Scope(const std::shared_ptr<Client>& client);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    const std::shared_ptr<Client>* outer_;
  };

  Client();

  /// That of the thread's scope, or else of the dataset that was opened last.
  static std::shared_ptr<Client> current();
  /// A dataset is being opened, and must see settings and objects as they are now.
  static void start_afresh();

  bool uses_cache() const { return uses_cache_; }

  std::shared_ptr<Transfer> start(Transfer::Order order, Urgency urgency);
  /// Waits for the transfer. If its credentials were refused and there are new ones, the result is
  /// another, which has ended too.
  std::shared_ptr<Transfer> await(std::shared_ptr<Transfer> transfer);
  /// The same, and throws unless it has succeeded.
  std::shared_ptr<Transfer> complete(std::shared_ptr<Transfer> transfer);

  std::optional<Status> known_status(std::string_view url) const;
  void note_status(std::string_view url, const Status& status);

 private:
  explicit Client(const Options& settings);

  Transfer::Clock::duration timeout_;
  bool uses_cache_;
  Keyring keyring_;
  std::unordered_map<std::uint64_t, Status> known_;  // By the hash of the URL.
};

}  // namespace feedline::storage
