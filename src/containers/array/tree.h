#pragma once

#include <feedline/value.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "containers/array/array.h"

namespace feedline::arrays {

class Node;
using NodePtr = std::shared_ptr<const Node>;

/// A name in a group.
struct Member {
  std::string name;
  /// Owns what it uses. Null for a link that leads nowhere, and for what is no group or array.
  std::function<NodePtr()> open;
};

/// An array, or a group of further nodes. Immutable and thread-safe. Bad data is a DataError.
class Node {
 public:
  virtual ~Node() = default;

  /// Null for a group.
  virtual ArrayPtr array() const { return nullptr; }
  /// In the order of their fields.
  virtual std::vector<Member> members() const { return {}; }
  /// Null if there is no such member.
  virtual NodePtr member(std::string_view name) const;
  virtual Value::Map attributes() const { return {}; }
  /// Equal for two paths to one group, which shows when links lead in a circle. 0 if they cannot.
  virtual std::uint64_t identity() const { return 0; }
};

NodePtr array_node(ArrayPtr array);
NodePtr group_node(std::vector<Member> members, Value::Map attributes = {});

/// The node at a path of names with slashes between them, or null.
NodePtr find_node(NodePtr group, std::string_view path);

/// The nodes whose paths match a glob such as "data/demo_*", under those paths.
std::vector<Member> match_nodes(const NodePtr& root, std::string_view pattern);

struct NamedArray {
  std::string name;
  ArrayPtr array;
};

/// The field of an array that is in no group.
inline constexpr const char* kLoneArray = "array";

/// The arrays at and below each of `keys`, named by their paths. Keys that lead nowhere are left
/// out. Without keys, all arrays.
std::vector<NamedArray> find_arrays(const NodePtr& root, const std::vector<std::string>& keys);

/// A key as the name of its field.
std::string_view without_outer_slashes(std::string_view key);

}  // namespace feedline::arrays
