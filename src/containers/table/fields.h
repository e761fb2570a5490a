#pragma once

#include <feedline/schema.h>
#include <feedline/value.h>

#include <functional>
#include <string>
#include <vector>

#include "containers/table/type.h"

namespace feedline::table {

/// A column that is no record, as a field of the samples.
struct Field {
  std::string name;
  /// The names that lead to it from the table.
  std::vector<std::string> path;
  Type type;

  /// Whether its cells are files, or lists of them.
  bool holds_files() const;
  /// Whether some of those files may lie outside the table, and whether all do.
  bool may_name_files() const;
  bool are_all_names() const;
};

/// The fields of a table, as the options `columns` and `files` choose and name them.
std::vector<Field> choose_fields(const Type& table, const Options& options);

/// Looks at the first `rows` cells of a field, or fewer once `is_enough` says so of their type.
using Observe = std::function<Type(const Field& field, std::int64_t rows,
                                   const std::function<bool(const Type&)>& is_enough)>;

/// Their features, with the options `features` and `default`. It observes only those fields whose
/// types leave it open whether they hold nulls or ragged lists.
Schema schema_of(const std::vector<Field>& fields, const Options& options, const Observe& observe);

/// The names of classes, and the units of times.
Metadata metadata_of(const std::vector<Field>& fields, const Schema& schema);

}  // namespace feedline::table
