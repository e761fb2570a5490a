#include "formats/hub/splits.h"

#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "containers/layout/listings.h"
#include "core/error.h"
#include "core/text.h"
#include "storage/path.h"

namespace feedline::hub {
namespace {

struct ShardName {
  /// All that comes before the numbers.
  std::string_view stem;
  std::int64_t number;
  std::int64_t count;
};

/// For "STEM-00000-of-00002" and anything after it.
std::optional<ShardName> shard_name(std::string_view name) {
  constexpr std::size_t kDigits = 5;
  const std::size_t mark = name.rfind("-of-");
  if (mark == std::string_view::npos || mark <= kDigits || name[mark - kDigits - 1] != '-')
    return std::nullopt;
  const auto number = parse_number<std::uint32_t>(name.substr(mark - kDigits, kDigits));
  const std::string_view rest = name.substr(mark + 4);
  const auto count =
      parse_number<std::uint32_t>(rest.substr(0, rest.find_first_not_of("0123456789")));
  if (!number || !count) return std::nullopt;
  return ShardName{name.substr(0, mark - kDigits - 1), *number, *count};
}

std::vector<std::string_view> parts_of(std::string_view path) {
  std::vector<std::string_view> parts;
  for (const auto part : std::views::split(path, '/')) {
    const std::string_view text(part.begin(), part.end());
    if (!text.empty() && text != ".") parts.push_back(text);
  }
  return parts;
}

template <class SplitsOf>
Named<Names> grouped(const Names& files, const SplitsOf& splits_of) {
  std::map<std::string, Names> groups;
  for (const std::string& file : files) {
    for (const std::string& split : splits_of(file)) groups[split].push_back(file);
  }
  Named<Names> splits;
  for (auto& [name, own] : groups) splits.append(name, std::move(own));
  return splits;
}

}  // namespace

std::optional<std::string> numbered_split(std::string_view name) {
  const std::optional<ShardName> shard = shard_name(name);
  if (!shard || storage::folder_of(name) != "data") return std::nullopt;
  return std::string(storage::base_name(shard->stem));
}

std::vector<std::string> splits_named_in(std::string_view name) {
  std::set<std::string> splits;
  while (!name.empty()) {
    const std::string_view word = name.substr(0, name.find_first_of("-._ 0123456789/"));
    if (is_among(word, {"train", "training"})) splits.insert("train");
    if (is_among(word, {"validation", "valid", "dev", "val"})) splits.insert("validation");
    if (is_among(word, {"test", "testing", "eval", "evaluation"})) splits.insert("test");
    name.remove_prefix(std::min(word.size() + 1, name.size()));
  }
  return {splits.begin(), splits.end()};
}

Named<Names> find_splits(const Names& files) {
  Named<Names> splits = grouped(files, [](const std::string& file) {
    const std::optional<std::string> split = numbered_split(file);
    return split ? Names{*split} : Names();
  });
  for (const auto part : {storage::folder_of, storage::base_name}) {
    if (splits.empty())
      splits = grouped(files, [&](const std::string& file) { return splits_named_in(part(file)); });
  }
  return splits.empty() ? Named<Names>{{"train", files}} : splits;
}

bool matches_glob(std::string_view glob, std::string_view name) {
  const std::vector<std::string_view> names = parts_of(name);
  // Whether the glob's parts so far can stand for that many parts of the name.
  std::vector<bool> reaches(names.size() + 1);
  reaches[0] = true;
  for (const std::string_view part : parts_of(glob)) {
    std::vector<bool> next(reaches.size());
    for (std::size_t i = 0; i < reaches.size(); ++i) {
      if (part == "**") {
        next[i] = reaches[i] || (i > 0 && next[i - 1]);
      } else if (i > 0 && reaches[i - 1]) {
        next[i] = part == names[i - 1] ||
                  fnmatch(std::string(part).c_str(), std::string(names[i - 1]).c_str(), 0) == 0;
      }
    }
    reaches = std::move(next);
  }
  return reaches.back();
}

void require_all_shards(const Names& files) {
  std::map<std::pair<std::string_view, std::int64_t>, std::set<std::int64_t>> sets;
  for (const std::string& file : files) {
    if (const auto shard = shard_name(file))
      sets[{shard->stem, shard->count}].insert(shard->number);
  }
  for (const auto& [set, numbers] : sets) {
    if (std::ssize(numbers) >= set.second) continue;
    fail<DataError>(
        "only {} of the {} shards of '{}' are there: download the rest, or open those that are "
        "there with a glob",
        numbers.size(), set.second, set.first);
  }
}

}  // namespace feedline::hub
