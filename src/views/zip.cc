#include "core/error.h"
#include "core/row.h"
#include "core/view.h"
#include "views/pairing.h"

namespace feedline {
namespace {

class Zip final : public Combination {
 public:
  Zip(const std::vector<Dataset>& parts, Schema schema)
      : Combination(parts, Description::of(parts, std::move(schema), Hash().add("zip"))) {}

  std::int64_t size() const override { return part(0).size(); }
  std::string describe() const override { return "zip"; }

  void read(std::int64_t index, const Context& context, Row row) const override {
    for (std::size_t i = 0; i < part_count(); ++i) {
      const Row own = row.first(part(i).schema().size());
      if (any_wanted(own)) part(i).read(index, context, own);
      row = row.subspan(own.size());
    }
  }

  Location locate(std::int64_t index, std::size_t field, std::int64_t epoch) const override {
    std::size_t i = 0;
    for (; field >= part(i).schema().size(); ++i) field -= part(i).schema().size();
    return part(i).locate(index, field, epoch);
  }
};

}  // namespace

Dataset zip(const std::vector<Dataset>& datasets, Match match) {
  require(!datasets.empty(), "give at least one dataset");
  Schema schema;
  for (const Dataset& dataset : datasets) {
    for (const auto& [name, feature] : dataset.schema()) {
      require(!schema.contains(name),
              "two datasets have a field '{}': rename it, or select the others", name);
      schema.append(name, feature);
    }
  }
  std::vector<Dataset> parts = datasets;
  for (std::size_t i = 1; i < parts.size(); ++i) {
    if (match == Match::stem) parts[i] = pair_by_stem(parts[0], parts[i]);
    if (match == Match::automatic) parts[i] = pair_if_scanned(parts[0], parts[i]);
    require(parts[i].size() == parts[0].size(), "cannot zip datasets of {} and {} samples",
            parts[0].size(), parts[i].size());
  }
  return Dataset(std::make_shared<Zip>(parts, std::move(schema)));
}

}  // namespace feedline
