#pragma once

#include <string>

#include "containers/layout/listings.h"
#include "containers/layout/probe.h"

namespace feedline {

/// Throws a DataError that names the layout and what to open, if `folder` is the root of a dataset
/// whose labels lie in annotation files: its folders are no classes.
void refuse_annotated_root(Listings& listings, const Recognize& recognize,
                           const std::string& folder);

}  // namespace feedline
