#pragma once

#include <feedline/format.h>

#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace feedline {

/// Whether a name, less any ".gz" or ".zst", has one of `endings`, in either case.
bool has_ending(std::string_view name, std::initializer_list<std::string_view> endings);

/// The claim of a format that has a signature, and `extensions` of its own.
int claim_by_signature(bool has_signature, const Probe& probe,
                       std::initializer_list<std::string_view> extensions);

/// Whether a file is named like an index, a note, a checksum or code.
bool is_side_file(std::string_view name);
/// Whether a JSON file is named like a description of a dataset, and not like its rows.
bool is_json_note(std::string_view name);
/// Whether it is named like a tar, a zip or another archive, however compressed.
bool is_archive(std::string_view name);

/// The request's paths, with each folder replaced by the files below it that have one of `endings`.
/// Without any, that is all files but side files, archives and media: going by content would lose a
/// damaged shard.
std::vector<std::string> shard_files(const OpenRequest& request,
                                     std::initializer_list<std::string_view> endings = {});

/// The same, for the names that `is_shard` takes. Many threads call it at once.
std::vector<std::string> shard_files(const OpenRequest& request,
                                     const std::function<bool(const std::string&)>& is_shard);

}  // namespace feedline
