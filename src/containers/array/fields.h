#pragma once

#include <feedline/option.h>
#include <feedline/schema.h>
#include <feedline/slot.h>

#include <cstddef>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace feedline::arrays {

/// The fields of a dataset whose files hold named arrays, of which there may be many thousands.
class ArrayFields {
 public:
  /// Widens the field of that name, or adds it. Types that disagree make it `any`.
  void observe(const std::string& name, Feature feature);
  /// Ends the observing. The option `features` overrides what was seen.
  Schema finish(const Options& options);

  std::optional<std::size_t> find(const std::string& name) const;
  /// For an array that `find` does not know. Throws a DataError unless the user has left it out.
  void refuse_unseen(const std::string& name, Row row) const;

 private:
  std::vector<Schema::Entry> seen_;
  std::unordered_map<std::string, std::size_t> positions_;
  bool is_inferred_ = true;
};

}  // namespace feedline::arrays
