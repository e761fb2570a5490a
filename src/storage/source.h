#pragma once

#include <feedline/file_system.h>
#include <feedline/tensor.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "core/hash.h"
#include "storage/blob.h"
#include "storage/compression/inflate.h"

namespace feedline {
class ReadPlan;
}

namespace feedline::storage {

class Gatherer;

/// A container's bytes, at any offset: a file, a part of one, or what a compressed one holds. A
/// cheap handle, which many threads read at once. Small reads that follow one another are merged.
class Source {
 public:
  /// It may outlive `fs`.
  Source(const FileSystem& fs, const std::string& path);

  /// Sees the first MiB of a longer stream, and throws if that is not what the caller reads. So a
  /// huge file of another kind is never inflated. It may run again later, so it owns all it uses.
  using CheckHead = std::function<void(std::string_view head)>;

  /// This source inflated, through the cache. Of a stream that is not valid it holds what there is.
  Source inflated(Compression compression, const CheckHead& check = {}) const;
  /// Inflated if it is gzip or zstd. Damage, after which no byte can be trusted, is a DataError.
  Source unpacked(const CheckHead& check = {}) const;
  /// A URL's bytes as a copy in the cache, for a format that jumps about in them.
  Source local() const;
  /// This source in another form, which `write` makes once and the cache keeps. `form` names it.
  Source converted(std::string_view form,
                   std::function<void(const Source&, const Sink&)> write) const;
  /// For a format that knows what it needs, and whose neighbouring bytes may be of no use.
  Source without_read_ahead() const;
  Source part(std::int64_t offset, std::int64_t size) const;

  std::int64_t size() const { return size_; }
  /// Whether reading it may take a request to a server.
  bool is_remote() const { return blob_->remote() != nullptr; }
  StreamEnd end() const { return end_; }
  /// Covers the file's path and version, and what has been done to it.
  Hash identity() const { return identity_; }

  /// These throw a DataError, before they take memory, if the bytes run out. They look first in the
  /// `gatherer` of a sample's context.
  void require(std::int64_t offset, std::int64_t count) const;
  void read(std::int64_t offset, std::span<std::byte> out,
            const Gatherer* gatherer = nullptr) const;
  Tensor bytes(std::int64_t offset, std::int64_t count, const Gatherer* gatherer = nullptr) const;
  /// Up to `count` bytes; fewer at the end.
  std::string peek(std::int64_t offset, std::int64_t count,
                   const Gatherer* gatherer = nullptr) const;
  /// Notes that these bytes will be read.
  void plan(std::int64_t offset, std::int64_t count, ReadPlan& reads) const;
  /// The same for the offset and count that start a row of an index.
  void plan(const std::int64_t* row, ReadPlan& reads) const;

 private:
  void set_blob(std::shared_ptr<const Blob> blob);

  std::shared_ptr<const Blob> blob_;
  std::uint64_t blob_number_ = 0;
  std::int64_t begin_ = 0;
  std::int64_t size_ = 0;
  StreamEnd end_ = StreamEnd::complete;
  bool reads_ahead_ = true;
  Hash identity_;
};

}  // namespace feedline::storage
