#pragma once

#include <feedline/dataset.h>

#include <vector>

// For datasets that take turns, in a concat or a mix.

namespace feedline {

/// Puts the fields of each in the order of the first's, gives each class one number in all of them,
/// and returns a schema that admits the samples of all.
Schema align_fields(std::vector<Dataset>& datasets);

/// Reads a sample of one such dataset into a row of that wider schema.
void read_widened(const Reader& reader, std::int64_t index, const Context& context, Row row);

}  // namespace feedline
