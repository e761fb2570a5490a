#pragma once

#include <feedline/format.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "containers/array/tree.h"

namespace feedline::arrays {

/// What all readers of named arrays take, and then `own`.
OptionTable tree_options(const OptionTable& own = {});

/// Returns the root of a file. It owns all that it uses, and many threads call it at once.
using OpenTree = std::function<NodePtr(const FileSystemPtr& fs, const std::string& path)>;

/// The reader of `files`, under the options of `tree_options`.
std::shared_ptr<const Reader> make_tree_reader(std::string format, const OpenRequest& request,
                                               std::vector<std::string> files, OpenTree open);

}  // namespace feedline::arrays
