#pragma once

#include <feedline/schema.h>
#include <feedline/value.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace feedline {

/// The names behind a field's labels.
struct Classes {
  struct Entry {
    std::string name;
    std::int64_t label;
    /// The number or text by which the files know it, if there is one.
    Value id{};

    bool operator==(const Entry&) const = default;
  };

  /// Names may repeat, and so may labels.
  std::vector<Entry> entries;
  /// The field's values were computed from these labels, and no longer are them.
  bool is_outdated = false;

  bool operator==(const Classes&) const = default;

  std::shared_ptr<const Classes> outdated() const;
  /// With `new_label(label)` for each label. A class for which that gives none is left out.
  std::shared_ptr<const Classes> renumbered(
      const std::function<std::optional<std::int64_t>(std::int64_t)>& new_label) const;

  /// Sets "classes" and "category_ids", which are lists by label, and "class_to_idx".
  void describe_in(Metadata& metadata) const;
};

/// Those of the first field that has any, which the metadata describes. Null if they are outdated.
const Classes* main_classes(const Schema& schema);

/// `labels`, with the classes that those keys of a reader's metadata give it.
Feature with_classes(Feature labels, const Metadata& metadata);

}  // namespace feedline
