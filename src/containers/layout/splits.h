#pragma once

#include <feedline/format.h>

#include <string>

#include "containers/layout/listings.h"

namespace feedline {

/// Throws an OptionError if reading `folder` as it is would mix a dataset's splits, or take them
/// for classes.
void refuse_folder_of_splits(Listings& listings, const std::string& folder);

/// The path of the split of that name in `root`, or else of the only one with its role, so that
/// "val" finds "validation". An OptionError lists the splits.
std::string find_split(Listings& listings, const std::string& root, const std::string& split);

/// For a format of class folders, with the options classes, dir_filters and case_sensitive_filter.
/// In a split, it numbers the classes across all splits, and leaves out the label if this split
/// alone has no classes.
OpenFunction with_split_classes(OpenFunction open);

}  // namespace feedline
