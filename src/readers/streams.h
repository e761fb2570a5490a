#pragma once

#include <cstdint>
#include <vector>

#include "readers/file/catalog.h"

namespace feedline {

/// The positions of its frames among the files, in the order of the numbers in their names.
using Stream = std::vector<std::int64_t>;

/// A stream is the files of one folder whose names differ only in their numbers and extensions, so
/// img_1.jpg and flow_1.jpg start two. Those that are like no other in their folder form one more.
std::vector<Stream> find_streams(const FileNames& names);

}  // namespace feedline
