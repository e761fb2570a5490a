#pragma once

#include <feedline/dataset.h>

#include <string>
#include <vector>

// What a dataset's first samples tell about annotations where its schema does not.

namespace feedline {

/// The fields on which an annotation could lie. `mapped` is known to hold pixels or their file.
std::vector<std::string> image_fields(const Dataset& dataset, const std::string& mapped);

/// Those of `candidates` that have a row for each box. Throws an OptionError if that cannot be told
/// because the number of boxes never varies.
std::vector<std::string> fields_following(const Dataset& dataset, const std::string& boxes,
                                          std::vector<std::string> candidates);

/// Throws an OptionError if decoding has turned the class numbers in a mask's files into colours.
void require_class_values(const Dataset& dataset, const std::string& mask);

}  // namespace feedline
