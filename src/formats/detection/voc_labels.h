#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/detection/reader.h"

namespace feedline::detection {

/// An object whose label is yet to be found from its name.
struct NamedObject {
  std::string name;
  std::int64_t line;
  Object object;
};

/// The objects of an XML file, whose boxes count from 0. Without `one_based`, the file's count from
/// 1 if it names VOC as its source. Nothing in it is fetched or expanded. A DataError names the
/// line.
std::vector<NamedObject> parse_voc(std::string_view text, std::optional<bool> one_based);

}  // namespace feedline::detection
