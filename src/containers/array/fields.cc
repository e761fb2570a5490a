#include "containers/array/fields.h"

#include "containers/features.h"
#include "core/features.h"

namespace feedline::arrays {

void ArrayFields::observe(const std::string& name, Feature feature) {
  const auto [place, is_new] = positions_.try_emplace(name, seen_.size());
  if (is_new) return seen_.push_back({name, feature});
  Feature& known = seen_[place->second].value;
  Feature earlier = known;
  if (earlier.dtype != feature.dtype) earlier.dtype = feature.dtype = DType::any;
  known = unite(earlier, feature).value_or(known);
}

Schema ArrayFields::finish(const Options& options) {
  Schema schema;
  for (const auto& [name, feature] : std::exchange(seen_, {})) schema.append(name, feature);
  const Schema declared = declared_features(options);
  for (const auto& [name, feature] : declared) {
    positions_.try_emplace(name, positions_.size());
    schema.set(name, feature);
  }
  is_inferred_ = declared.empty() || declared.size() < schema.size();
  return schema;
}

std::optional<std::size_t> ArrayFields::find(const std::string& name) const {
  const auto found = positions_.find(name);
  return found != positions_.end() ? std::optional(found->second) : std::nullopt;
}

void ArrayFields::refuse_unseen(const std::string& name, Row row) const {
  if (is_inferred_) refuse_unseen_field(name, row);
}

}  // namespace feedline::arrays
