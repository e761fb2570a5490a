#pragma once

#include <feedline/file_system.h>

#include <string>
#include <vector>

namespace feedline::storage {

/// Expands braces and then globs, into absolute paths that exist. A pattern that is itself a path
/// is taken as it is. A glob's matches are sorted and leave out hidden names; none is a
/// NotFoundError. Of URLs that are named alike, only the first is looked for.
std::vector<std::string> expand_patterns(const FileSystem& fs,
                                         const std::vector<std::string>& patterns);

/// "a{08..10}" gives a08, a09 and a10; "{a,b}" gives a and b. Other braces stay.
std::vector<std::string> expand_braces(const std::string& pattern);

}  // namespace feedline::storage
