#pragma once

#include <feedline/file_system.h>

#include <optional>
#include <string>

#include "storage/remote/client.h"

namespace feedline::storage {

/// `FileSystem::find_status` and `FileSystem::list` for a URL. In a bucket, a folder is a prefix up
/// to a slash.
std::optional<FileStatus> find_remote_status(Client& client, const std::string& url);
Listing list_remote_folder(Client& client, const std::string& url);

}  // namespace feedline::storage
