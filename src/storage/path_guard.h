#pragma once

#include <feedline/option.h>

#include <string>
#include <string_view>

namespace feedline::storage {

/// `trust_paths`, for the table of each format whose data names files.
OptionSpec trust_paths_option();

/// Keeps the names in a dataset from leading to files that its author has no business with. It
/// goes by the name alone, so it asks nothing of storage and links may lead anywhere.
class PathGuard {
 public:
  /// For the names in a list, a manifest or a table at the path `list`. A local one may name
  /// anything. One at a URL may name what lies under the root, or in its own origin or bucket.
  static PathGuard for_list(std::string_view list, bool trust_paths);
  /// For names that a format defines as relative. They stay under the root.
  static PathGuard for_relative_names(bool trust_paths);

  bool allows_all() const { return allows_all_; }
  /// Throws a DataError unless `name` is allowed. `root` is the folder that the format or the user
  /// gives as the base of relative names. Call it before anything looks for the file.
  void check(std::string_view root, std::string_view name) const;
  /// The same, and returns the file's path.
  std::string resolve(std::string_view root, std::string_view name) const;

 private:
  PathGuard(bool allows_all, std::string origin)
      : allows_all_(allows_all), origin_(std::move(origin)) {}

  bool allows_all_;
  std::string origin_;  // Empty for relative names.
};

}  // namespace feedline::storage
