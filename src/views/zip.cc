#include <algorithm>
#include <numeric>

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

std::vector<Dataset> paired_by_stem(std::vector<Dataset> parts, const StemOptions& options) {
  std::vector<std::vector<std::int64_t>> orders(1, std::vector<std::int64_t>(parts[0].size()));
  std::iota(orders[0].begin(), orders[0].end(), 0);
  for (std::size_t i = 1; i < parts.size(); ++i)
    orders.push_back(match_stems(parts[0], parts[i], options));
  std::vector<std::int64_t> complete = orders[0];
  std::erase_if(complete, [&](std::int64_t index) {
    return std::ranges::any_of(orders, [&](const auto& order) { return order[index] < 0; });
  });
  // If the first is whole it stays as it is, so that it keeps its fingerprint.
  for (std::size_t i = complete == orders[0] ? 1 : 0; i < parts.size(); ++i) {
    std::vector<std::int64_t> kept(complete.size());
    std::ranges::transform(complete, kept.begin(),
                           [&](std::int64_t index) { return orders[i][index]; });
    parts[i] = parts[i].take(std::move(kept));
  }
  return parts;
}

}  // namespace

Dataset zip(const std::vector<Dataset>& datasets, Match match, const StemOptions& stems) {
  if (!stems.strip.empty() || stems.drops_missing) {
    require(match != Match::position, "strip and missing are for match='stem'");
    match = Match::stem;
  }
  require(!datasets.empty(), "give at least one dataset");
  Schema schema;
  for (const Dataset& dataset : datasets) {
    for (const auto& [name, feature] : dataset.schema()) {
      require(!schema.contains(name),
              "two datasets have a field '{}': rename it, or select the others", name);
      schema.append(name, feature);
    }
  }
  std::vector<Dataset> parts = match == Match::stem ? paired_by_stem(datasets, stems) : datasets;
  for (std::size_t i = 1; i < parts.size(); ++i) {
    if (match == Match::automatic) parts[i] = pair_if_scanned(parts[0], parts[i]);
    require(parts[i].size() == parts[0].size(), "cannot zip datasets of {} and {} samples",
            parts[0].size(), parts[i].size());
  }
  return Dataset(std::make_shared<Zip>(parts, std::move(schema)));
}

}  // namespace feedline
