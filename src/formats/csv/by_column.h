#pragma once

#include <feedline/format.h>

#include <memory>
#include <string>
#include <vector>

namespace feedline {

/// Whether one of the columns that the options choose holds only text in the first rows.
bool has_text_column(const FileSystem& fs, const std::string& path, const Options& options);

/// Reads CSV files with a field for each column.
std::shared_ptr<const Reader> open_by_column(const OpenRequest& request,
                                             const std::vector<std::string>& files);

}  // namespace feedline
