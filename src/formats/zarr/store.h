#pragma once

#include <feedline/file_system.h>
#include <feedline/tensor.h>

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "storage/source.h"

namespace feedline::zarr {

/// A Zarr's objects, by their keys: the files of a folder or a zip. Thread-safe.
///
/// An object that is not there gives none. A failure to find out is an IoError.
class Store {
 public:
  virtual ~Store() = default;

  virtual std::optional<Tensor> read(const std::string& key) const = 0;
  /// For an object of which parts are read.
  virtual std::optional<storage::Source> open(const std::string& key) const = 0;
  /// Notes that `read` will be called.
  virtual void plan(const std::string& key, ReadPlan& reads) const = 0;
  virtual bool is_remote() const = 0;

  /// The names that keys go on with after `prefix`, which is empty or ends in a slash, and before
  /// another slash. None if the store cannot list.
  virtual std::optional<std::vector<std::string>> folders(const std::string& prefix) const = 0;

  /// Changes whenever the object may have, or has come or gone.
  virtual std::uint64_t version(const std::string& key) const = 0;
  /// The same for all objects below `prefix`. None if the store cannot list.
  virtual std::optional<std::uint64_t> content_hash(const std::string& prefix) const = 0;
  /// Throws an IoError if an object that was read before has gone, as with a whole disk.
  virtual void require_present(const std::string& /*key*/) const {}
};

using StorePtr = std::shared_ptr<const Store>;

StorePtr folder_store(FileSystemPtr fs, std::string folder);
/// Throws a DataError unless the zip holds a Zarr, at its top or in its only folder.
StorePtr zip_store(const FileSystem& fs, const std::string& path);

/// The files that describe an array or a group, in version 3 and in version 2.
inline constexpr std::array kMetadataNames = {"zarr.json", ".zarray", ".zgroup"};

}  // namespace feedline::zarr
