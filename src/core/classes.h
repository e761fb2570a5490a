#pragma once

#include <feedline/schema.h>
#include <feedline/value.h>

#include <cstdint>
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

  /// Sets "classes" and "category_ids", which are lists by label, and "class_to_idx".
  void describe_in(Metadata& metadata) const;
};

/// `labels`, with the classes that those keys of a reader's metadata give it.
Feature with_classes(Feature labels, const Metadata& metadata);

}  // namespace feedline
