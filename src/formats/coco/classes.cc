#include "formats/coco/classes.h"

#include <cctype>
#include <numeric>

#include "core/classes.h"
#include "core/error.h"
#include "formats/coco/catalog.h"

namespace feedline::coco {
namespace {

std::int64_t own_label(const Id& category) {
  if (!category.number) {
    fail<DataError>("the category '{}' is no number, so avoid_class_remapping cannot be used",
                    category.text);
  }
  return *category.number;
}

/// The name of a left keypoint's twin, as in "left_eye", "LeftEye", "L_eye", "eye.l" and "LEye".
std::string right_twin(std::string name) {
  for (const auto& [left, right] :
       {std::pair("left", "right"), {"Left", "Right"}, {"LEFT", "RIGHT"}}) {
    if (const std::size_t at = name.find(left); at != std::string::npos)
      return name.replace(at, 4, right);
  }
  for (std::size_t at = name.find_first_of("lL"); at != std::string::npos;
       at = name.find_first_of("lL", at + 1)) {
    const auto letter = [&](std::size_t i) { return static_cast<unsigned char>(name[i]); };
    if ((at == 0 || std::isalpha(letter(at - 1)) == 0) && std::islower(letter(at + 1)) == 0)
      return name.replace(at, 1, name[at] == 'l' ? "r" : "R");
  }
  return "";
}

Value::List flip_pairs(const std::vector<std::string>& names) {
  std::unordered_map<std::string_view, std::int64_t> positions;
  for (const std::string& name : names) positions.emplace(name, positions.size());
  Value::List pairs;
  if (positions.size() != names.size()) return pairs;
  for (std::int64_t left = 0; left < std::ssize(names); ++left) {
    const std::string twin = right_twin(names[left]);
    if (!twin.empty() && positions.contains(twin))
      pairs.emplace_back(Value::List{left, positions[twin]});
  }
  return pairs;
}

void describe_keypoints(const std::vector<Document::Category>& categories, Metadata& metadata) {
  std::optional<Value::List> shared;
  for (const Document::Category& category : categories) {
    if (category.keypoints.empty()) continue;
    if (!shared) metadata.append("keypoint_names", category.keypoints);
    const Value::List pairs = flip_pairs(category.keypoints);
    // One list serves all objects, so the categories must agree on it.
    shared = shared.value_or(pairs) == pairs ? pairs : Value::List();
  }
  if (shared) metadata.append("flip_pairs", *shared);
}

}  // namespace

Classes::Classes(const std::vector<Document::Category>& categories, bool remaps, bool sorts)
    : remaps_(remaps) {
  std::vector<std::int64_t> order(categories.size());
  std::iota(order.begin(), order.end(), 0);
  if (sorts) {
    std::stable_sort(order.begin(), order.end(),
                     [&](auto a, auto b) { return categories[a].id < categories[b].id; });
  }
  feedline::Classes named;
  for (const std::int64_t position : order) {
    const auto& [id, name, keypoints] = categories[position];
    const std::int64_t label = remaps ? std::ssize(named.entries) + 1 : own_label(id);
    if (!labels_.add(id, label))
      fail<DataError>("{}: an earlier category has the same id",
                      name_element("categories", position, id.to_string()));
    named.entries.push_back(
        {name.empty() ? id.to_string() : std::string(name), label,
         id.number && id.text.empty() ? Value(*id.number) : Value(id.to_string())});
  }
  metadata_ = {
      {"classes", Value::List()}, {"class_to_idx", Value::Map()}, {"category_ids", Value::List()}};
  named.describe_in(metadata_);
  describe_keypoints(categories, metadata_);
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
