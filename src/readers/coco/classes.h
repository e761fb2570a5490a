#pragma once

#include <feedline/value.h>

#include <algorithm>
#include <unordered_map>

#include "core/hash.h"
#include "readers/coco/document.h"

namespace feedline::coco {

/// Finds things by id. Where nothing has the very id, "7" and 7 stand for each other.
template <class T>
class ById {
 public:
  /// False if the id is taken.
  bool add(const Id& id, T value) { return items_.emplace(id, value).second; }

  const T* find(const Id& id) const {
    auto found = items_.find(id);
    if (found == items_.end() && id.number) {
      const std::string quoted = id.text.empty() ? id.to_string() : "";
      found = items_.find({id.number, quoted});
    }
    return found != items_.end() ? &found->second : nullptr;
  }

  std::vector<std::pair<Id, T>> in_order() const {
    std::vector<std::pair<Id, T>> all(items_.begin(), items_.end());
    std::sort(all.begin(), all.end(),
              [](const auto& a, const auto& b) { return a.first < b.first; });
    return all;
  }

 private:
  struct HashOfId {
    std::size_t operator()(const Id& id) const {
      return id.number ? Hash().add(*id.number).value() : Hash().add(id.text).value();
    }
  };

  std::unordered_map<Id, T, HashOfId> items_;
};

/// The label of each category: 1 plus its position in the file, or without `remaps` its id.
class Classes {
 public:
  Classes(const std::vector<Document::Category>& categories, bool remaps);

  std::int64_t label(const Id& category) const;
  const Metadata& metadata() const { return metadata_; }

 private:
  bool remaps_;
  ById<std::int64_t> labels_;
  Metadata metadata_;
};

}  // namespace feedline::coco
