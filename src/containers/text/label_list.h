#pragma once

#include <feedline/file_system.h>

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

namespace feedline {

using LabelsById = std::unordered_map<std::int64_t, std::vector<float>>;

/// Reads MXNet's .lst file, whose lines are an id, labels and a path.
LabelsById read_label_list(const FileSystem& fs, const std::string& path);

}  // namespace feedline
