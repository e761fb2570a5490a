#include "storage/patterns.h"

#include <fnmatch.h>

#include <algorithm>
#include <cstdlib>
#include <ranges>

#include "core/error.h"
#include "core/progress.h"
#include "core/text.h"
#include "storage/listing.h"
#include "storage/path.h"
#include "storage/url.h"

namespace feedline::storage {
namespace {

using Strings = std::vector<std::string>;

constexpr const char* kWildcards = "*?[";
constexpr std::size_t kMostExpansions = 1'000'000;

void check_expansions(std::size_t count) {
  require(count <= kMostExpansions, "the braces give more than {} paths", kMostExpansions);
}

Strings split(std::string_view text, char separator) {
  Strings parts;
  for (const auto part : std::views::split(text, separator)) {
    parts.emplace_back(part.begin(), part.end());
  }
  return parts;
}

/// Empty if `body` is neither a range nor a list.
Strings alternatives(std::string_view body) {
  if (body.find(',') != std::string_view::npos) return split(body, ',');
  const std::size_t dots = body.find("..");
  if (dots == std::string_view::npos) return {};
  const std::string_view from = body.substr(0, dots);
  const auto first = parse_number<std::int64_t>(from);
  const auto last = parse_number<std::int64_t>(body.substr(dots + 2));
  if (!first || !last || *first < 0 || *last < 0) return {};

  const std::int64_t distance = std::abs(*last - *first);
  check_expansions(static_cast<std::size_t>(distance) + 1);
  const std::size_t width = from.starts_with('0') ? from.size() : 1;
  Strings numbers;
  for (std::int64_t i = 0; i <= distance; ++i) {
    numbers.push_back(fmt::format("{:0{}}", *first < *last ? *first + i : *first - i, width));
  }
  return numbers;
}

bool is_glob(std::string_view text) {
  if (is_http(text)) return without_query(text).find('*') != std::string_view::npos;
  if (is_url(text)) text.remove_prefix(origin_of(text).size());
  return text.find_first_of(kWildcards) != std::string_view::npos;
}

/// Whether a pattern is itself a path. Servers may deny what they do not have.
bool is_taken_literally(const FileSystem& fs, const std::string& pattern) {
  if (!is_url(pattern)) return fs.find_status(pattern).has_value();
  return pattern.find_first_of("*{") == std::string::npos && fs.find_status(pattern);
}

bool names_other_scheme(const FileSystem& fs, const std::string& pattern) {
  const std::size_t mark = pattern.find("://");
  return mark < pattern.find('/') && !is_url(pattern) && !fs.find_status(pattern);
}

/// In a bucket, an object may have a folder's name. With a slash, only the folder answers.
bool is_there_as_folder(const FileSystem& fs, const std::string& path) {
  const auto is_folder = [&](const std::string& name) {
    return fs.find_status(name).value_or(FileStatus{}).is_folder;
  };
  return is_folder(path) || (is_s3(path) && extension(path).empty() && is_folder(path + '/'));
}

void match_part(const FileSystem& fs, const std::string& folder, const std::string& part,
                Strings& matches) {
  if (!is_there_as_folder(fs, folder)) return;
  if (part == "**") {
    const ScanFilter folders_only{[](const auto&) { return false; },
                                  [](const auto&) { return true; }};
    for (const auto& below : scan_tree(fs, folder, folders_only)) {
      matches.push_back(join(folder, below.path));
    }
  } else if (!(is_url(folder) && is_glob(part)) && fs.find_status(join(folder, part))) {
    matches.push_back(join(folder, part));
  } else if (is_glob(part)) {
    const Listing listing = fs.list(folder);
    for (const Strings* names : {&listing.files, &listing.folders}) {
      for (const std::string& name : *names) {
        if (is_hidden(name) && !part.starts_with('.')) continue;
        if (fnmatch(part.c_str(), name.c_str(), 0) == 0) matches.push_back(join(folder, name));
      }
    }
  }
}

Strings expand_glob(const FileSystem& fs, const std::string& pattern, Progress& progress) {
  require(!is_http(pattern), "{}: HTTP cannot list files: name them in braces or in a list",
          pattern);
  const std::string whole = absolute(pattern);
  // Access to a bucket may be limited to one of its folders, so the search starts as deep as it
  // can.
  const std::string root(is_url(whole) ? folder_of(whole.substr(0, whole.find_first_of(kWildcards)))
                                       : "/");
  Strings parts = split(relative_to(root, whole), '/');
  // Everything below a folder is that folder, which the reader then lists once.
  if (parts.back() == "**") parts.pop_back();
  Strings matches = {root};
  for (const std::string& part : parts) {
    Strings below;
    for (const std::string& folder : matches) {
      match_part(fs, folder, part, below);
      progress.poll();
    }
    matches = std::move(below);
  }
  if (matches.empty()) fail<NotFoundError>("{}: no such file, and nothing matches it", pattern);
  std::ranges::sort(matches);
  matches.erase(std::ranges::unique(matches).begin(), matches.end());
  return matches;
}

}  // namespace

Strings expand_braces(const std::string& pattern) {
  Strings results = {""};
  std::string_view rest = pattern;
  while (!rest.empty()) {
    const std::size_t close = std::min(rest.find('}'), rest.size());
    const std::size_t open = close < rest.size() ? rest.rfind('{', close) : std::string_view::npos;
    Strings choices;
    if (open != std::string_view::npos)
      choices = alternatives(rest.substr(open + 1, close - open - 1));
    const std::string_view literal = rest.substr(0, choices.empty() ? close + 1 : open);
    if (choices.empty()) choices = {""};

    check_expansions(results.size() * choices.size());
    Strings longer;
    for (const std::string& start : results) {
      for (const std::string& choice : choices) {
        longer.push_back(fmt::format("{}{}{}", start, literal, choice));
      }
    }
    results = std::move(longer);
    rest.remove_prefix(std::min(close + 1, rest.size()));
  }
  return results;
}

Strings expand_patterns(const FileSystem& fs, const Strings& patterns) {
  Progress progress("Finding files");
  FolderTest is_folder(fs);
  Strings paths;
  for (const std::string& pattern : patterns) {
    require(!pattern.empty() && pattern.find('\0') == std::string::npos,
            "a path must not be empty or hold a NUL byte");
    require(!names_other_scheme(fs, pattern),
            "{}: only http://, https://, s3://, gs:// and hf:// are supported", pattern);
    const bool is_literal =
        pattern.find('{') == std::string::npos || is_taken_literally(fs, pattern);
    for (const std::string& path : is_literal ? Strings{pattern} : expand_braces(pattern)) {
      if (is_glob(path) && !is_taken_literally(fs, path)) {
        std::ranges::move(expand_glob(fs, path, progress), std::back_inserter(paths));
      } else {
        is_folder(path);  // Throws if nothing is there.
        paths.push_back(absolute(path));
      }
      progress.advance(1);
      progress.poll();
    }
  }
  return paths;
}

}  // namespace feedline::storage
