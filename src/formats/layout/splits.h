#pragma once

#include <string>
#include <vector>

#include "containers/filters.h"
#include "formats/layout/listings.h"

namespace feedline {

/// Throws an OptionError if reading `folder` as it is would mix a dataset's splits, or take them
/// for classes.
void refuse_folder_of_splits(Listings& listings, const std::string& folder);

struct SplitClasses {
  /// The class folders of all splits, sorted.
  std::vector<std::string> names;
  /// Whether this split has none, though others do.
  bool is_unlabelled = false;
};

/// A folder that holds a folder for each split.
class SplitFolders {
 public:
  /// `listings` must outlive it.
  SplitFolders(Listings& listings, std::string root);

  /// The path of the split of that name, or else of the only one with its role, so that "val" finds
  /// "validation". An OptionError lists the splits.
  std::string find(const std::string& split) const;
  /// `path` is what `find` gave.
  SplitClasses classes(const std::string& path, const NameFilter& keep_class) const;

 private:
  std::string path_of(const std::string& split) const;
  bool has_classes(const std::string& path) const;

  Listings& listings_;
  std::string root_;
  std::vector<std::string> splits_;
};

}  // namespace feedline
