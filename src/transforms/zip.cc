#include <unordered_map>

#include "core/error.h"
#include "core/row.h"
#include "storage/path.h"
#include "transforms/view.h"

namespace feedline {
namespace {

class Zip final : public Combination {
 public:
  Zip(std::vector<Dataset> parts, Schema schema)
      : Combination(std::move(parts), std::move(schema), Hash().add("zip")) {}

  std::int64_t size() const override { return part(0).size(); }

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

using Stems = std::unordered_map<std::string, std::int64_t>;

std::string stem_of(const Dataset& dataset, std::int64_t index, bool with_folders) {
  const Reader::Location location = dataset.reader()->locate(index, 0, 0);
  const std::string name = location.reader->name(location.index);
  require(!name.empty(), "match='stem' needs samples that have file names");
  return std::string(
      storage::without_extension(with_folders ? std::string_view(name) : storage::base_name(name)));
}

/// Stops at the first stem that occurs twice.
Stems index_stems(const Dataset& dataset, bool with_folders) {
  Stems stems;
  for (std::int64_t index = 0; index < dataset.size(); ++index) {
    if (!stems.emplace(stem_of(dataset, index, with_folders), index).second) break;
  }
  return stems;
}

void require_partners(const Dataset& dataset, const Stems& others, bool with_folders) {
  for (std::int64_t index = 0; index < dataset.size(); ++index) {
    if (!others.contains(stem_of(dataset, index, with_folders))) {
      fail<DataError>("{}: the other dataset has no file with this stem", dataset.source(index));
    }
  }
}

bool has_distinct_stems(const Dataset& dataset) {
  return std::ssize(index_stems(dataset, false)) == dataset.size();
}

Stems distinct_stems(const Dataset& dataset, bool with_folders) {
  Stems stems = index_stems(dataset, with_folders);
  if (std::ssize(stems) != dataset.size()) {
    fail<DataError>("{}: another file has the same stem, so it cannot be paired",
                    dataset.source(std::ssize(stems)));
  }
  return stems;
}

/// `other` in the order of `first`. Folders count only where base names alone are ambiguous.
Dataset pair_by_stem(const Dataset& first, const Dataset& other) {
  const bool with_folders = !has_distinct_stems(first) || !has_distinct_stems(other);
  const Stems wanted = distinct_stems(first, with_folders);
  const Stems offered = distinct_stems(other, with_folders);
  require_partners(first, offered, with_folders);
  require_partners(other, wanted, with_folders);
  std::vector<std::int64_t> order(first.size());
  for (const auto& [stem, index] : wanted) order[index] = offered.at(stem);
  return other.take(std::move(order));
}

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
    require(parts[i].size() == parts[0].size(), "cannot zip datasets of {} and {} samples",
            parts[0].size(), parts[i].size());
  }
  return Dataset(std::make_shared<Zip>(std::move(parts), std::move(schema)));
}

}  // namespace feedline
