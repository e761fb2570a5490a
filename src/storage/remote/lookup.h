#pragma once

#include <optional>
#include <string>

#include "storage/file.h"
#include "storage/listing.h"

namespace feedline::storage {

/// `find_status` and `list_folder` for a URL. In a bucket, a folder is a prefix up to a slash.
std::optional<Status> find_remote_status(const std::string& url);
Listing list_remote_folder(const std::string& url);

}  // namespace feedline::storage
