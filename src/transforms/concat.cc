#include <algorithm>

#include "transforms/view.h"

namespace feedline {
namespace {

class Concat final : public Combination {
 public:
  Concat(const std::vector<Dataset>& parts, Schema schema)
      : Combination(parts, std::move(schema), Hash().add("concat")) {
    for (const Dataset& dataset : parts) starts_.push_back(starts_.back() + dataset.size());
  }

  std::int64_t size() const override { return starts_.back(); }

  void read(std::int64_t index, const Context& context, Row row) const override {
    const Location found = find(index);
    read_widened(*found.reader, found.index, context, row);
  }

  Location locate(std::int64_t index, std::size_t field, std::int64_t epoch) const override {
    const Location found = find(index);
    return found.reader->locate(found.index, field, epoch);
  }

 private:
  Location find(std::int64_t index) const {
    const auto start = std::prev(std::ranges::upper_bound(starts_, index));
    return {&part(start - starts_.begin()), index - *start};
  }

  std::vector<std::int64_t> starts_ = {0};
};

}  // namespace

Dataset concat(const std::vector<Dataset>& datasets) {
  std::vector<Dataset> parts = datasets;
  Schema schema = align_fields(parts);
  return Dataset(std::make_shared<Concat>(parts, std::move(schema)));
}

}  // namespace feedline
