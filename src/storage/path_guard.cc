#include "storage/path_guard.h"

#include <algorithm>

#include "core/error.h"
#include "storage/path.h"
#include "storage/url.h"

namespace feedline::storage {
namespace {

/// Whether the ".." of a relative name ever lead above its start.
bool climbs_out(std::string_view name, std::string_view separators) {
  for (int depth = 0; !name.empty();) {
    const std::string_view part = name.substr(0, name.find_first_of(separators));
    name.remove_prefix(std::min(part.size() + 1, name.size()));
    if (!part.empty() && part != ".") depth += part == ".." ? -1 : 1;
    if (depth < 0) return true;
  }
  return false;
}

bool stays_under(std::string_view root, std::string_view name) {
  if (name.starts_with('\\')) return false;
  std::string rest(name);
  if (is_absolute(name)) {
    root = without_query(root);
    if (root.empty() || !name.starts_with(root)) return false;
    if (!root.ends_with('/') && !name.substr(root.size()).starts_with('/')) return false;
    rest = relative_to(root, name);
  }
  // Readers take a backslash for a letter or for a slash, whichever finds a file.
  return !climbs_out(rest, "/") && !climbs_out(rest, "/\\");
}

}  // namespace

OptionSpec trust_paths_option() {
  return {"trust_paths", OptionType::boolean, false,
          "Lets the names in the data lead anywhere: out of their folder, or off their server."};
}

PathGuard PathGuard::for_list(std::string_view list, bool trust_paths) {
  return {trust_paths || !is_url(list), canonical_origin(list)};
}

PathGuard PathGuard::for_relative_names(bool trust_paths) { return {trust_paths, ""}; }

void PathGuard::check(std::string_view root, std::string_view name) const {
  if (allows_all_ || stays_under(root, name)) return;
  if (origin_.empty()) {
    fail<DataError>("'{:.200}' leads out of {}: if you trust the dataset, pass trust_paths=True",
                    name, root);
  }
  if (name.starts_with('\\') || canonical_origin(join(root, name)) != origin_) {
    fail<DataError>(
        "'{:.200}' is not on {}, where the list is from: if you trust the list, pass "
        "trust_paths=True",
        name, origin_);
  }
}

std::string PathGuard::resolve(std::string_view root, std::string_view name) const {
  check(root, name);
  return join(root, name);
}

}  // namespace feedline::storage
