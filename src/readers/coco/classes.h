#pragma once

#include <feedline/value.h>

#include <algorithm>
#include <map>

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
    if (found != items_.end()) return &found->second;
    found = items_.lower_bound({id.number, {}});
    return id.number && found != items_.end() && found->first.number == id.number ? &found->second
                                                                                  : nullptr;
  }

  const std::map<Id, T>& in_order() const { return items_; }

 private:
  std::map<Id, T> items_;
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
