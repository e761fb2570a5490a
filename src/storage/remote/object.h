#pragma once

#include <memory>
#include <string>
#include <vector>

#include "storage/blob.h"
#include "storage/remote/client.h"

namespace feedline::storage {

/// One version of the object at a URL. A read is served by what was asked for early, or by the
/// block cache, or else by requests of its own that run ahead for as long as a thread's reads
/// follow one another.
class RemoteObject final : public Blob {
 public:
  RemoteObject(std::string url, const FileStatus& status, Client& client);

  std::int64_t size() const override { return status_.size; }
  void read(std::int64_t offset, std::span<std::byte> out) const override;
  void read_alone(std::int64_t offset, std::span<std::byte> out) const override;
  const RemoteObject* remote() const override { return this; }

  const FileStatus& status() const { return status_; }
  std::uint64_t key() const { return key_; }
  bool uses_cache() const { return client_->uses_cache(); }
  /// One request, which has succeeded.
  std::shared_ptr<Transfer> fetch(std::int64_t offset, std::int64_t count) const;
  /// Asks for bytes that will be read. They are there for all threads while `held` keeps them.
  void ask_early(std::int64_t offset, std::int64_t count,
                 std::vector<std::shared_ptr<Transfer>>& held) const;

 private:
  class Stream;

  std::shared_ptr<Transfer> start(std::int64_t offset, std::int64_t count, Urgency urgency) const;
  /// Fills the start of `out`, and returns how much.
  std::int64_t read_some(std::int64_t offset, std::span<std::byte> out, bool is_alone) const;
  void read_all(std::int64_t offset, std::span<std::byte> out, bool is_alone) const;

  std::string url_;
  FileStatus status_;
  std::shared_ptr<Client> client_;
  std::uint64_t key_;
};

}  // namespace feedline::storage
