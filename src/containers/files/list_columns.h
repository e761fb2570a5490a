#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "containers/text/cells.h"

namespace feedline {

/// The names that a header may give one column, in lower case and with only letters and digits.
using ColumnNames = std::vector<std::string_view>;

/// The first delimiter that cuts a list's header, or else blanks.
char header_delimiter(std::string_view header);

/// Whether one of a header's names is a usual one for the files or the labels.
bool has_list_column_name(const Cells& header);

/// What the header of a list says that each column is.
struct ListColumns {
  /// `first_row` is the row below it. Throws a DataError if a column of numbers would go unused
  /// although it may be one of the `extra_names`.
  ListColumns(std::string_view header, std::string_view first_row,
              const std::vector<ColumnNames>& extra_names,
              const std::function<bool(std::string_view)>& has_known_extension);

  /// Whether they are the name, the labels and the extras, as in a list without a header.
  bool are_in_usual_order() const;

  char delimiter;
  std::vector<std::string> names;
  std::size_t file = 0;
  std::vector<std::size_t> labels;
  std::vector<std::optional<std::size_t>> extras;
};

}  // namespace feedline
