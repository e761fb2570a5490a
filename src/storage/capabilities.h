#pragma once

#include <feedline/file_system.h>

#include <string>
#include <string_view>

// What the storage behind a path can do, so that a format need not know its scheme.

namespace feedline::storage {

/// Whether each question about a file costs a round trip.
bool is_remote(std::string_view path);
/// Whether it tells a folder from a file, and lists it. A web server does neither.
bool has_folders(std::string_view path);
/// Whether a file exists whose folder was just listed. A bucket is not asked again.
bool exists_in_listed_folder(const FileSystem& fs, const std::string& path);
/// The folder of a file, spelled so that the storage takes it for one, and with the file's query.
std::string enclosing_folder(const std::string& path);
/// The root of the Hub's repository that holds `path`, or else empty.
std::string_view repository_of(std::string_view path);

}  // namespace feedline::storage
