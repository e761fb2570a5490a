#include "storage/path.h"

#include <filesystem>

namespace feedline::storage {

std::string join(std::string_view folder, std::string_view name) {
  if (folder.empty() || name.starts_with('/')) return std::string(name);
  std::string path(folder);
  if (!name.empty() && !folder.ends_with('/')) path += '/';
  return path += name;
}

std::string_view folder_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return {};
  return path.substr(0, slash == 0 ? 1 : slash);
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string_view extension(std::string_view path) {
  const std::string_view name = base_name(path);
  const std::size_t dot = name.rfind('.');
  return dot == std::string_view::npos ? std::string_view() : name.substr(dot);
}

std::string_view without_extension(std::string_view path) {
  return path.substr(0, path.size() - extension(path).size());
}

std::string absolute(const std::string& path) {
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
    while (folder.size() > 1 && (!path.starts_with(folder) || path[folder.size()] != '/')) {
      folder = folder_of(folder);
    }
  }
  return std::string(folder);
}

std::string_view relative_to(std::string_view folder, std::string_view path) {
  path.remove_prefix(folder.size());
  return path.starts_with('/') ? path.substr(1) : path;
}

}  // namespace feedline::storage
