#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace feedline {

/// Whether a name ends like a picture's or a sound's, in either case.
bool has_known_extension(std::string_view name);
/// Whether such an ending occurs anywhere in a text.
bool mentions_known_extension(std::string_view text);
/// Those endings as globs.
std::vector<std::string> default_file_filters();

/// Globs on a base name. With none, everything passes.
class NameFilter {
 public:
  NameFilter(std::vector<std::string> globs, bool case_sensitive)
      : globs_(std::move(globs)), case_sensitive_(case_sensitive) {}

  bool operator()(const std::string& name) const;
  bool is_empty() const { return globs_.empty(); }

 private:
  std::vector<std::string> globs_;
  bool case_sensitive_;
};

}  // namespace feedline
