#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/hdf5/file.h"

// Both kinds keep the nodes that they have read in the ChunkCache. Thread-safe.

namespace feedline::hdf5 {

/// Says where a key or a record lies beside the one that is wanted.
using Compare = std::function<std::strong_ordering(std::string_view)>;

/// Version 1, in which a key stands before each child.
class OldBTree {
 public:
  struct Entry {
    std::string key;
    Address child;
  };

  OldBTree(FilePtr file, Address root, std::size_t key_bytes)
      : file_(std::move(file)), root_(root), key_bytes_(key_bytes) {}

  std::optional<Entry> find(const Compare& compare) const;
  /// The children of all leaves, in order.
  std::vector<Address> children() const;

 private:
  class Node;

  /// `level` is none for the root.
  std::shared_ptr<const Node> node(Address address, std::optional<int> level) const;

  FilePtr file_;
  Address root_;
  std::size_t key_bytes_;
};

/// Version 2, whose inner nodes hold records too.
class BTree {
 public:
  BTree(FilePtr file, Address header);

  std::size_t record_bytes() const { return record_bytes_; }
  std::optional<std::string> find(const Compare& compare) const;
  /// In any order.
  std::vector<std::string> records() const;

 private:
  struct Pointer {
    Address address;
    std::int64_t records;
    std::size_t depth;
  };

  /// Its records, and then its pointers.
  std::shared_ptr<const std::string> node(const Pointer& pointer) const;
  std::string_view record(std::string_view node, std::int64_t nth) const;
  Pointer child(std::string_view node, const Pointer& parent, std::int64_t nth) const;

  FilePtr file_;
  Pointer root_{};
  std::size_t record_bytes_;
  std::size_t count_bytes_;
  /// By the depth of the node that has the pointer.
  std::vector<std::size_t> pointer_bytes_ = {0};
};

/// The fewest bytes that hold all numbers up to `limit`.
std::size_t bytes_to_hold(std::uint64_t limit);

}  // namespace feedline::hdf5
