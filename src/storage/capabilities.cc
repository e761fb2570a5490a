#include "storage/capabilities.h"

#include <fmt/format.h>

#include "storage/path.h"
#include "storage/remote/client.h"
#include "storage/url.h"

namespace feedline::storage {

bool is_remote(std::string_view path) { return is_url(path); }

bool has_folders(std::string_view path) { return !is_http(path); }

bool exists_in_listed_folder(const FileSystem& fs, const std::string& path) {
  return is_s3(path) ? fs.client_for(path)->known_status(path).has_value()
                     : fs.find_status(path).has_value();
}

std::string enclosing_folder(const std::string& path) {
  const std::string_view query = std::string_view(path).substr(without_query(path).size());
  return fmt::format("{}{}{}", folder_of(path), is_http(path) ? "/" : "", query);
}

std::string_view repository_of(std::string_view path) {
  return is_hub(path) ? origin_of(path) : "";
}

}  // namespace feedline::storage
