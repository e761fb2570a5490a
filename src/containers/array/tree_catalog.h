#pragma once

#include <feedline/format.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "containers/array/tree_reader.h"

namespace feedline::arrays {

/// The entries of a dataset of named arrays: its files, or with the option `groups` the groups in
/// them. An entry is a sample, or has one in each row. Thread-safe.
class TreeCatalog {
 public:
  TreeCatalog(const OpenRequest& request, std::vector<std::string> files, OpenTree open);

  std::int64_t size() const { return has_groups_ ? std::ssize(groups_) : std::ssize(files_); }
  bool has_groups() const { return has_groups_; }
  const std::string& file(std::int64_t entry) const;
  bool is_remote(std::int64_t entry) const { return fs_->client_for(file(entry)) != nullptr; }
  /// The file, and the group in it.
  std::string source(std::int64_t entry) const;
  /// The same, relative to the dataset.
  std::string name(std::int64_t entry) const;

  /// Opens the arrays that the option `keys` asks for. Its errors lack the source.
  std::vector<NamedArray> arrays(std::int64_t entry) const;
  /// Throws an OptionError unless each key is, or leads to, one of `schema`'s fields.
  void require_keys(const Schema& schema) const;
  /// Of the first file.
  Value::Map attributes() const;

  /// Calls `work` for each of the first `count` entries, on many threads.
  void for_each(std::int64_t count, const std::function<void(std::int64_t entry)>& work) const;

 private:
  struct Group {
    std::int64_t file;
    Member member;
  };

  NodePtr node(std::int64_t entry) const;
  void find_groups(const std::string& pattern);

  FileSystemPtr fs_;
  std::vector<std::string> files_;
  std::string root_;
  OpenTree open_;
  std::vector<std::string> keys_;
  bool has_groups_;
  std::vector<Group> groups_;
};

}  // namespace feedline::arrays
