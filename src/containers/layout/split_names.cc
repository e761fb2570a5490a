#include "containers/layout/split_names.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "containers/layout/listings.h"
#include "core/error.h"
#include "core/text.h"

namespace feedline {
namespace {

std::optional<std::string_view> role_of_word(std::string_view word) {
  if (is_among(word, {"train", "training", "trainset", "trainval"})) return "train";
  if (is_among(word, {"val", "valid", "validation", "valset", "dev"})) return "val";
  if (is_among(word, {"test", "testing", "testset", "eval", "evaluation"})) return "test";
  if (is_among(word, {"unlabeled", "unlabelled", "extra", "pred", "replacement"})) return "extra";
  return std::nullopt;
}

bool is_qualifier(std::string_view word) {
  return is_among(word, {"clean", "other", "set", "data", "dataset", "images", "imgs", "img",
                         "videos", "audio", "small", "large", "full", "mini"});
}

struct FolderName {
  explicit FolderName(std::string_view name) {
    const std::string lower = to_lower(name) + '/';
    std::string word;
    for (const char letter : lower) {
      // Bytes past ASCII are the letters of other scripts.
      if ((letter >= 'a' && letter <= 'z') || static_cast<unsigned char>(letter) > 127) {
        word += letter;
      } else if (!word.empty()) {
        add_word(std::exchange(word, {}));
      }
    }
  }

  void add_word(const std::string& word) {
    ++words;
    if (const auto found = role_of_word(word)) {
      if (!role) role = found;
    } else if (!is_qualifier(word)) {
      subject += word + ' ';
    }
  }

  std::optional<std::string_view> role;
  /// The words that say nothing of splits.
  std::string subject;
  int words = 0;
};

}  // namespace

std::optional<std::string_view> split_role(std::string_view name) { return FolderName(name).role; }

std::vector<std::string> split_names(const std::vector<std::string>& folders) {
  std::map<std::string, std::set<std::string_view>> roles_by_subject;
  for (const std::string& folder : folders) {
    if (const FolderName name(folder); name.role) roles_by_subject[name.subject].insert(*name.role);
  }
  std::vector<std::string> splits;
  std::set<std::string_view> roles;
  bool are_numbered = true;
  for (const std::string& folder : folders) {
    const FolderName name(folder);
    if (!name.role || (!name.subject.empty() && roles_by_subject[name.subject].size() < 2))
      continue;
    splits.push_back(folder);
    roles.insert(*name.role);
    are_numbered &= name.words == 1 && folder.back() >= '0' && folder.back() <= '9';
  }
  // train_0, train_1 and so on are the parts of one split.
  const bool are_parts = are_numbered && splits.size() > 1;
  if (roles.size() == 1 && (are_parts || roles.contains("extra"))) splits.clear();
  return splits;
}

std::string choose_split(const std::vector<std::string>& splits, const Value& split) {
  require(!splits.empty(), "it has no splits, so leave split= out");
  if (split.is_null()) {
    const auto train = std::ranges::find(splits, "train", split_role);
    require(splits.size() == 1, "it holds the splits {}: choose one, as in split='{}'",
            fmt::join(splits, ", "), train != splits.end() ? *train : splits[0]);
    return splits[0];
  }
  const std::string& wanted = split.string();
  if (std::ranges::count(splits, wanted) > 0) return wanted;
  // "train-clean-360" must not find "train-clean-100", nor "train" the validation's samples too.
  const auto is_union = [](const std::string& name) {
    return name.find("trainval") != std::string::npos;
  };
  const bool is_one_word =
      std::ranges::all_of(wanted, [](unsigned char c) { return std::isalpha(c) != 0; });
  std::vector<std::string> alike;
  std::ranges::copy_if(splits, std::back_inserter(alike), [&](const std::string& name) {
    return is_one_word && split_role(wanted) && split_role(name) == split_role(wanted) &&
           is_union(name) == is_union(wanted);
  });
  require(alike.size() == 1, "it has no split '{}': choose one of {}", wanted,
          fmt::join(splits, ", "));
  return alike[0];
}

}  // namespace feedline
