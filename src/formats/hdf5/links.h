#pragma once

#include <string>
#include <vector>

#include "formats/hdf5/object.h"

namespace feedline::hdf5 {

/// A name in a group.
struct Link {
  std::string name;
  /// Of the object, for a hard link. Any other leads to `path`.
  Address address = kUndefined;
  std::string path{};
  /// Empty, unless the path is in another file.
  std::string file{};
};

bool is_group(const Object& object);

/// Sorted by name.
std::vector<Link> read_links(const Object& group);

}  // namespace feedline::hdf5
