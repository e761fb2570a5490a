#pragma once

#include <feedline/file_system.h>

#include <optional>
#include <string>

#include "storage/remote/client.h"

namespace feedline::storage {

/// `FileSystem::find_status` and `FileSystem::list` for hf://. The Hub limits the number of
/// requests, so a folder is listed once, with all that lies below it.
std::optional<FileStatus> find_hub_status(Client& client, const std::string& url);
Listing list_hub_folder(Client& client, const std::string& url);

}  // namespace feedline::storage
