#pragma once

#include <feedline/format.h>

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

namespace feedline::detection {

struct VocClasses {
  /// By label. The first is the background.
  std::vector<std::string> names;
  /// The label of each colour, as 0xRRGGBB, for masks that have no palette.
  std::unordered_map<std::uint32_t, std::int64_t> colors;
};

/// From the option `classes`, or labelmap.txt in `root`. Otherwise they are VOC's twenty, unless
/// the XML files in and below `annotations` have others: then they are all of those, sorted.
VocClasses find_voc_classes(const OpenRequest& request, const std::string& root,
                            const std::string& annotations);

/// The label of each colour of VOC's palette.
std::unordered_map<std::uint32_t, std::int64_t> voc_palette();

}  // namespace feedline::detection
