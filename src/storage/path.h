#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace feedline::storage {

// All of these take URLs too.

/// Whether it starts with a slash, or is a URL.
bool is_absolute(std::string_view path);

/// An absolute `name` is returned as it is. Any other is plain text, whatever the folder.
std::string join(std::string_view folder, std::string_view name);

/// "a/b" and "c.tar.gz" for "a/b/c.tar.gz".
std::string_view folder_of(std::string_view path);
std::string_view base_name(std::string_view path);
/// "a/b/c.tar" and ".gz" for the same.
std::string_view without_extension(std::string_view path);
std::string_view extension(std::string_view path);
/// The path with another extension, and with any query that it has.
std::string with_extension(std::string_view path, std::string_view ending);

/// From the root, without "." or a final slash. Links stay as they are.
std::string absolute(const std::string& path);

/// The deepest folder that holds all of the absolute `paths`; empty if they are on different hosts.
std::string common_folder(const std::vector<std::string>& paths);
/// `path` lies below `folder`. The result is plain text, without any query.
std::string relative_to(std::string_view folder, std::string_view path);

}  // namespace feedline::storage
