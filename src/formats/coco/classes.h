#pragma once

#include <feedline/value.h>

#include <algorithm>
#include <unordered_map>

#include "formats/coco/document.h"

namespace feedline::coco {

/// Finds things by id. Where nothing has the very id, "7" and 7 stand for each other.
template <class T>
class ById {
 public:
  /// False if the id is taken.
  bool add(const Id& id, T value) {
    const bool is_new = id.number && id.text.empty() ? numbers_.emplace(*id.number, value).second
                                                     : texts_.emplace(id.text, value).second;
    if (is_new) all_.emplace_back(id, value);
    return is_new;
  }

  const T* find(const Id& id) const {
    if (const T* as_text = id.text.empty() ? nullptr : in(texts_, id.text)) return as_text;
    if (!id.number) return nullptr;
    const T* as_number = in(numbers_, *id.number);
    return as_number != nullptr ? as_number : in(texts_, std::to_string(*id.number));
  }

  std::vector<std::pair<Id, T>> in_order() const {
    std::vector<std::pair<Id, T>> sorted = all_;
    std::sort(sorted.begin(), sorted.end(),
              [](const auto& a, const auto& b) { return a.first < b.first; });
    return sorted;
  }

 private:
  template <class Map>
  static const T* in(const Map& map, typename Map::key_type key) {
    const auto found = map.find(key);
    return found != map.end() ? &found->second : nullptr;
  }

  std::unordered_map<std::int64_t, T> numbers_;
  std::unordered_map<std::string_view, T> texts_;
  std::vector<std::pair<Id, T>> all_;
};

/// The label of each category: 1 plus its place among the ids, or in the file without `sorts`.
/// Without `remaps` it is the id.
class Classes {
 public:
  Classes(const std::vector<Document::Category>& categories, bool remaps, bool sorts);

  std::int64_t label(const Id& category) const;
  const Metadata& metadata() const { return metadata_; }

 private:
  bool remaps_;
  ById<std::int64_t> labels_;
  Metadata metadata_;
};

}  // namespace feedline::coco
