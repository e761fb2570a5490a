#include "core/classes.h"

#include <algorithm>
#include <set>

namespace feedline {
namespace {

constexpr std::int64_t kLongestClassList = 1 << 20;

}  // namespace

std::shared_ptr<const Classes> Classes::outdated() const {
  return std::make_shared<Classes>(Classes{entries, true});
}

std::shared_ptr<const Classes> Classes::renumbered(
    const std::function<std::optional<std::int64_t>(std::int64_t)>& new_label) const {
  if (is_outdated) return outdated();
  auto result = std::make_shared<Classes>();
  for (const Entry& entry : entries) {
    if (const auto label = new_label(entry.label))
      result->entries.push_back({entry.name, *label, entry.id});
  }
  return result;
}

void Classes::describe_in(Metadata& metadata) const {
  Value::List names;
  Value::List ids;
  Value::Map labels;
  std::set<std::string_view> seen;
  for (const auto& [name, label, id] : entries) {
    if (seen.insert(name).second) labels.append(name, label);
    if (label < 0 || label >= kLongestClassList) continue;
    names.resize(std::max(label + 1, std::ssize(names)));
    ids.resize(names.size());
    if (!names[label].is_null()) continue;
    names[label] = name;
    ids[label] = id;
  }
  metadata.set("classes", names);
  metadata.set("class_to_idx", labels);
  if (!std::ranges::all_of(ids, &Value::is_null)) metadata.set("category_ids", ids);
}

const Classes* main_classes(const Schema& schema) {
  for (const auto& [name, feature] : schema) {
    if (feature.classes) return feature.classes->is_outdated ? nullptr : feature.classes.get();
  }
  return nullptr;
}

Feature with_classes(Feature labels, const Metadata& metadata) {
  if (!metadata.contains("class_to_idx")) return labels;
  const Value::List& names = metadata["classes"].list();
  const Value::List ids =
      metadata.contains("category_ids") ? metadata["category_ids"].list() : Value::List();
  Classes classes;
  for (std::int64_t label = 0; label < std::ssize(names); ++label) {
    if (names[label].is_null()) continue;
    classes.entries.push_back({names[label].string(), label, ids.empty() ? Value() : ids[label]});
  }
  // The list has one name for each label, and none for labels outside it.
  for (const auto& [name, number] : metadata["class_to_idx"].map()) {
    const std::int64_t label = number.integer();
    if (label < 0 || label >= std::ssize(names) || names[label] != Value(name))
      classes.entries.push_back({name, label});
  }
  if (!classes.entries.empty()) labels.classes = std::make_shared<Classes>(std::move(classes));
  return labels;
}

}  // namespace feedline
