#pragma once

#include <feedline/format.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/hash.h"

// The index files and lists that other tools keep beside their shards.

namespace feedline {

/// Calls `take` with the words of each line of another tool's index or list.
void read_words(const FileSystem& fs, const std::string& path,
                const std::function<void(const std::vector<std::string_view>&)>& take);

/// The number in one of those words, or a DataError.
std::int64_t word_as_integer(const std::vector<std::string_view>& words, std::size_t position);

/// The option's files, which are none or one for each shard.
std::vector<std::string> files_per_shard(const OpenRequest& request, std::string_view name,
                                         std::size_t shards);

/// Covers the files' names and versions.
Hash identity_of(const FileSystem& fs, const std::vector<std::string>& files);

}  // namespace feedline
