#include "storage/path.h"

#include <filesystem>

#include "storage/url.h"

namespace feedline::storage {

bool is_absolute(std::string_view path) { return path.starts_with('/') || is_url(path); }

std::string join(std::string_view folder, std::string_view name) {
  if (folder.empty() || is_absolute(name)) return std::string(name);
  const std::string_view base = without_query(folder);
  std::string path;
  path.reserve(folder.size() + 1 + name.size());
  path += base;
  if (!name.empty() && !path.ends_with('/')) path += '/';
  if (is_http(folder)) {
    path.append(percent_encoded(name, "/")).append(folder.substr(base.size()));
  } else {
    path += name;
  }
  return path;
}

std::string_view folder_of(std::string_view path) {
  path = without_query(path);
  if (is_url(path) && path == origin_of(path)) return path;
  const std::size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return {};
  return path.substr(0, slash == 0 ? 1 : slash);
}

std::string_view base_name(std::string_view path) {
  path = without_query(path);
  return path.substr(path.rfind('/') + 1);
}

std::string_view extension(std::string_view path) {
  const std::string_view name = base_name(path);
  const std::size_t dot = name.rfind('.');
  return dot == std::string_view::npos ? std::string_view() : name.substr(dot);
}

std::string_view without_extension(std::string_view path) {
  return path.substr(0, without_query(path).size() - extension(path).size());
}

std::string with_extension(std::string_view path, std::string_view ending) {
  return std::string(without_extension(path))
      .append(ending)
      .append(path.substr(without_query(path).size()));
}

std::string absolute(const std::string& path) {
  // Over HTTP, a final slash is what tells a folder.
  if (is_http(path)) return path;
  if (is_url(path)) return path.substr(0, std::max<std::size_t>(path.find_last_not_of('/') + 1, 5));
  // ".." stays, because removing it changes where a path through a link leads.
  std::string result;
  for (const auto& part : std::filesystem::absolute(path.empty() ? "." : path)) {
    if (part != ".") result = join(result, part.native());
  }
  return result;
}

std::string common_folder(const std::vector<std::string>& paths) {
  std::string_view folder = folder_of(paths.front());
  for (const std::string& path : paths) {
    if (is_url(path) ? !is_url(folder) || origin_of(path) != origin_of(folder) : is_url(folder))
      return "";
    while (folder.size() > 1 && (!path.starts_with(folder) || path[folder.size()] != '/') &&
           folder != folder_of(folder)) {
      folder = folder_of(folder);
    }
  }
  return std::string(folder);
}

std::string relative_to(std::string_view folder, std::string_view path) {
  path = without_query(path).substr(without_query(folder).size());
  if (path.starts_with('/') && !folder.empty()) path.remove_prefix(1);
  return is_http(folder) ? percent_decoded(path) : std::string(path);
}

}  // namespace feedline::storage
