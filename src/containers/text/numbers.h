#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// Numbers as tables hold them. Each function gives none unless all of the cell is such a number.

namespace feedline {

/// Whether a cell is empty, or stands for a missing value in R, Excel, SQL or pandas.
bool is_missing(std::string_view cell);

/// `decimal` is the decimal mark, a point or a comma.
std::optional<double> parse_real(std::string_view cell, char decimal = '.');

/// Also takes whole numbers that are written as reals, such as "1.0" and "1e3".
std::optional<std::int64_t> parse_integer(std::string_view cell, char decimal = '.');

/// The float nearest to a number of any size.
std::optional<float> parse_float(std::string_view cell);

}  // namespace feedline
