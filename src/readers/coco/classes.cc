#include "readers/coco/classes.h"

#include <set>

#include "core/error.h"
#include "readers/coco/catalog.h"

namespace feedline::coco {
namespace {

constexpr std::int64_t kLongestClassList = 1 << 20;

std::int64_t own_label(const Id& category) {
  if (!category.number) {
    fail<DataError>("the category '{}' is no number, so avoid_class_remapping cannot be used",
                    category.text);
  }
  return *category.number;
}

/// Keypoints whose names differ only in "left" and "right".
Value::List flip_pairs(const std::vector<std::string>& names) {
  Value::List pairs;
  for (std::size_t left = 0; left < names.size(); ++left) {
    const std::size_t word = names[left].find("left");
    if (word == std::string::npos) continue;
    const auto right = std::ranges::find(names, std::string(names[left]).replace(word, 4, "right"));
    if (right != names.end()) pairs.emplace_back(Value::List{left, right - names.begin()});
  }
  return pairs;
}

}  // namespace

Classes::Classes(const std::vector<Document::Category>& categories, bool remaps) : remaps_(remaps) {
  Value::List names;
  Value::List ids;
  Value::Map labels;
  std::set<std::string> seen;
  for (std::int64_t position = 0; position < std::ssize(categories); ++position) {
    const auto& [id, given_name, keypoints] = categories[position];
    const std::int64_t label = remaps ? position + 1 : own_label(id);
    if (!labels_.add(id, label))
      fail<DataError>("{}: an earlier category has the same id",
                      name_element("categories", position, id.to_string()));
    const std::string name = given_name.empty() ? id.to_string() : std::string(given_name);
    if (seen.insert(name).second) labels.append(name, label);
    if (label < 0 || label >= kLongestClassList) continue;
    names.resize(std::max(label + 1, std::ssize(names)));
    ids.resize(names.size());
    names[label] = name;
    ids[label] = id.number && id.text.empty() ? Value(*id.number) : Value(id.to_string());
  }
  metadata_ = {{"classes", names}, {"class_to_idx", labels}, {"category_ids", ids}};
  const auto posed =
      std::ranges::find_if(categories, [](const auto& one) { return !one.keypoints.empty(); });
  if (posed == categories.end()) return;
  metadata_.append("keypoint_names", posed->keypoints);
  metadata_.append("flip_pairs", flip_pairs(posed->keypoints));
}

std::int64_t Classes::label(const Id& category) const {
  if (!category) fail<DataError>("it has no category_id");
  if (!remaps_) return own_label(category);
  if (const std::int64_t* found = labels_.find(category)) return *found;
  fail<DataError>(
      "its category {} is not listed: add it to \"categories\", or pass avoid_class_remapping=True",
      category.to_string());
}

}  // namespace feedline::coco
