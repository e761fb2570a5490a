#pragma once

#include <feedline/named.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Names are relative to the repository, and sorted.

namespace feedline::hub {

using Names = std::vector<std::string>;

/// The splits that Hugging Face's rules find in the names of data files. Without any, all files
/// are "train".
Named<Names> find_splits(const Names& files);

/// The split of a name such as "data/train-00000-of-00002.parquet".
std::optional<std::string> numbered_split(std::string_view name);
/// "train", "validation" or "test", if a word of one file's or folder's name stands for it.
std::vector<std::string> splits_named_in(std::string_view name);

/// Whether a name fits a glob, in which "**" spans folders.
bool matches_glob(std::string_view glob, std::string_view name);

/// Throws a DataError if the names say that there are more shards, as in a cache that holds only
/// what has been downloaded.
void require_all_shards(const Names& files);

}  // namespace feedline::hub
