#include "containers/layout/split_names.h"

#include <set>

#include "containers/layout/listings.h"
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

}  // namespace feedline
