#pragma once

#include <feedline/format.h>

#include <optional>
#include <string>
#include <vector>

#include "containers/table/cell_writer.h"
#include "containers/table/type.h"

namespace feedline::table {

/// The columns that folders named `key=value` stand for, as Hive and Spark write them.
class Partitions {
 public:
  /// Only folders below those that the request names count, or below the one that all files share.
  Partitions(const OpenRequest& request, const std::vector<std::string>& files);

  /// A record with a member for each key: int64 if all its values are integers, and otherwise text.
  const Type& type() const { return type_; }
  /// `key` is one of those members.
  void write(std::size_t file, const Type& key, CellWriter& out) const;

 private:
  Type type_{.kind = Kind::record};
  /// By file and key.
  std::vector<Named<std::string>> values_;
};

}  // namespace feedline::table
