#pragma once

#include "core/view.h"

namespace feedline {

/// A view that keeps its base's samples. A bad sample is not kept: reading it goes to the base,
/// which raises the error at the time when a loader can skip it.
class CachedView : public View {
 public:
  using View::View;

  Location locate(std::int64_t index, std::size_t field, std::int64_t epoch) const override {
    Location location = base().locate(index, field, epoch);
    location.is_cached = true;
    return location;
  }

  void explain(Explanation& explanation, const Explanation::Demand& /*demand*/) const override {
    explanation.add_reader(base(), Explanation::all_fields(base()));
    explanation.add_line("cache: the above is done only once");
  }

 private:
  std::optional<Hash> difference() const override { return Hash(); }
};

Dataset cache_in_memory(const Dataset& base);
Dataset cache_on_gpu(const Dataset& base);
Dataset cache_on_disk(const Dataset& base, std::string_view user_key);

}  // namespace feedline
