#include "readers/file/filters.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>

#include "core/text.h"
#include "storage/path.h"

namespace feedline {
namespace {

constexpr auto kExtensions = std::to_array<std::string_view>(
    {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".pnm", ".ppm", ".pgm", ".pbm", ".jp2",
     ".webp", ".gif", ".jfif", ".j2k", ".flac", ".ogg", ".wav"});

}  // namespace

bool has_known_extension(std::string_view name) {
  return std::ranges::find(kExtensions, to_lower(storage::extension(name))) != kExtensions.end();
}

bool mentions_known_extension(std::string_view text) {
  const std::string lower = to_lower(text);
  return std::ranges::any_of(kExtensions, [&](std::string_view ending) {
    return lower.find(ending) != std::string::npos;
  });
}

std::vector<std::string> default_file_filters() {
  std::vector<std::string> globs;
  globs.reserve(kExtensions.size());
  for (const std::string_view ending : kExtensions)
    globs.push_back(std::string(1, '*').append(ending));
  return globs;
}

bool NameFilter::operator()(const std::string& name) const {
  return globs_.empty() || std::ranges::any_of(globs_, [&](const std::string& glob) {
           return fnmatch(glob.c_str(), name.c_str(), case_sensitive_ ? 0 : FNM_CASEFOLD) == 0;
         });
}

}  // namespace feedline
