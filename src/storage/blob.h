#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "storage/resident_copy.h"

namespace feedline::storage {

class LocalFile;
class RemoteObject;

/// Bytes that many threads read at once. A dataset may have more blobs than a process may have open
/// files, so they share a bounded set of descriptors, and open theirs again when needed.
class Blob {
 public:
  Blob() = default;
  Blob(const Blob&) = delete;
  Blob& operator=(const Blob&) = delete;
  virtual ~Blob() = default;

  virtual std::int64_t size() const = 0;
  /// `out` lies within the blob.
  virtual void read(std::int64_t offset, std::span<std::byte> out) const = 0;
  /// The same, but it fetches nothing beyond those bytes.
  virtual void read_alone(std::int64_t offset, std::span<std::byte> out) const {
    read(offset, out);
  }
  /// Calls `use` with the open file that holds just these bytes, if there is one.
  virtual void with_file(const std::function<void(const LocalFile&)>& /*use*/) const {}
  /// Throws an IoError if the bytes come from a local file that has changed. Reads do that too.
  virtual void require_unchanged() const {}
  /// Null unless the bytes lie on a server.
  virtual const RemoteObject* remote() const { return nullptr; }

  /// Of the file that `with_file` gives.
  ResidentCopy& resident_copy() const { return resident_copy_; }

 private:
  mutable ResidentCopy resident_copy_;
};

using Sink = std::function<void(std::span<const std::byte>)>;

/// What `make` writes, kept in the cache under `key`. It is made again if the entry is evicted or
/// damaged, so it must own all that it uses. Without a cache, the result is kept in memory.
std::shared_ptr<const Blob> derived_blob(std::uint64_t key, std::function<void(const Sink&)> make);

/// The same for all of `original` in another form. It fails once that has changed, and without a
/// cache all such blobs share a bounded amount of memory.
std::shared_ptr<const Blob> converted_blob(std::uint64_t key, std::function<void(const Sink&)> make,
                                           std::shared_ptr<const Blob> original);

}  // namespace feedline::storage
