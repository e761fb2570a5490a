#include <algorithm>

#include "containers/array/roi.h"
#include "containers/array/tree_reader.h"
#include "containers/features.h"

namespace feedline::arrays {

OptionTable tree_options(const OptionTable& own) {
  using enum OptionType;
  OptionTable options = {
      {"rows", boolean, false, "The first axis counts the samples. Otherwise each file is one."},
      {"keys",
       strings,
       {},
       "The paths of the arrays, or groups of them, to read. By default, all."},
      {"groups",
       string,
       {},
       "A glob such as data/demo_*. Each group that it matches takes a file's place."},
      features_option()};
  options.insert(options.end(), own.begin(), own.end());
  std::ranges::copy(Roi::options(), std::back_inserter(options));
  return options;
}

}  // namespace feedline::arrays
