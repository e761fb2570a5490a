#pragma once

#include <feedline/value.h>

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/error.h"
#include "core/text.h"

namespace feedline {

/// Finds columns by name or by position.
class ColumnFinder {
 public:
  /// `names` is empty or has `count` names, and must outlive it.
  ColumnFinder(std::span<const std::string> names, std::size_t count)
      : names_(names), count_(static_cast<std::int64_t>(count)) {}

  std::size_t operator()(const Value& wanted) {
    if (!wanted.is<std::string>()) return at(wanted.integer());
    const std::string& name = wanted.string();
    if (const std::optional<std::size_t> column = find(name)) return *column;
    if (const auto position = parse_number<std::int64_t>(name)) return at(*position);
    require(!names_.empty(),
            "there is no column '{}', since no row was found to name the columns: "
            "give its position, or say header=True",
            name);
    detail::throw_unknown_name("column", name, {names_.begin(), names_.end()});
  }

 private:
  std::size_t at(std::int64_t position) const {
    require(position >= -count_ && position < count_, "there is no column {} among {}", position,
            count_);
    return position < 0 ? position + count_ : position;
  }

  /// Case counts only where it tells two columns apart.
  std::optional<std::size_t> find(const std::string& name) {
    if (by_lower_case_.empty()) {
      for (std::size_t column = 0; column < names_.size(); ++column)
        by_lower_case_[to_lower(names_[column])].push_back(column);
    }
    const auto found = by_lower_case_.find(to_lower(name));
    if (found == by_lower_case_.end()) return std::nullopt;
    std::vector<std::size_t> columns = found->second;
    if (columns.size() > 1)
      std::erase_if(columns, [&](std::size_t column) { return names_[column] != name; });
    require(columns.size() == 1, "several columns are named '{}': give its position", name);
    return columns[0];
  }

  std::span<const std::string> names_;
  std::int64_t count_;
  std::unordered_map<std::string, std::vector<std::size_t>> by_lower_case_;
};

}  // namespace feedline
