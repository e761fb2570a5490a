#include "transforms/view.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/error.h"
#include "core/row.h"
#include "core/schema.h"

namespace feedline {

Metadata Combination::metadata() const {
  Metadata all;
  for (const Dataset& dataset : parts_) {
    for (const auto& [key, value] : dataset.metadata()) {
      if (!all.contains(key)) all.append(key, value);
    }
  }
  return all;
}

std::uint64_t Combination::fingerprint() const {
  Hash hash = identity_;
  for (const Dataset& dataset : parts_) hash.add(dataset.reader()->fingerprint());
  return hash.value();
}

std::optional<std::uint64_t> Combination::content_hash() const {
  Hash hash = identity_;
  for (const Dataset& dataset : parts_) {
    const auto content = dataset.reader()->content_hash();
    if (!content) return std::nullopt;
    hash.add(*content);
  }
  return hash.value();
}

bool Combination::is_random() const {
  return std::ranges::any_of(parts_,
                             [](const Dataset& dataset) { return dataset.reader()->is_random(); });
}

Schema align_fields(std::vector<Dataset>& datasets) {
  require(!datasets.empty(), "give at least one dataset");
  Schema schema = datasets.front().schema();
  const std::vector<std::string> names = schema.names();
  for (std::size_t i = 1; i < datasets.size(); ++i) {
    const std::vector<std::string> own = datasets[i].schema().names();
    require(std::ranges::is_permutation(own, names),
            "dataset {} has the fields {}, but the first has {}", i, fmt::join(own, ", "),
            fmt::join(names, ", "));
    if (own != names) datasets[i] = datasets[i].select(names);
    for (const auto& [name, feature] : datasets[i].schema()) {
      const std::optional<Feature> united = unite(schema[name], feature);
      if (!united) {
        fail<OptionError>("field '{}' is {} in dataset {}, but {} before it", name,
                          to_string(feature), i, to_string(schema[name]));
      }
      schema.set(name, *united);
    }
  }
  return schema;
}

void read_widened(const Reader& reader, std::int64_t index, const Context& context, Row row) {
  const Schema& schema = reader.schema();
  const auto is_wider = [&](std::size_t field) {
    return row[field] != nullptr && row[field]->feature().shape != schema.at(field).value.shape;
  };
  // A reader may count on its slots having the shapes that it declared.
  std::vector<Slot> narrow;
  RowBuilder own(row.size());
  for (std::size_t field = 0; field < row.size(); ++field) {
    if (is_wider(field) && narrow.empty()) narrow = std::vector<Slot>(schema.begin(), schema.end());
    own[field] = is_wider(field) ? &narrow[field] : row[field];
  }
  reader.read(index, context, own.row());
  for (std::size_t field = 0; field < narrow.size(); ++field) {
    if (is_wider(field)) row[field]->set(narrow[field].take());
  }
}

void require_on_host(const Schema& schema, std::string_view step) {
  for (const auto& [name, feature] : schema) {
    require(feature.device.kind == Device::Kind::cpu,
            "field '{}' is on a card: {} before it goes there", name, step);
  }
}

std::int64_t checked_index(std::int64_t index, std::int64_t size) {
  if (index < -size || index >= size)
    fail<IndexError>("there is no sample {} among {}", index, size);
  return index < 0 ? index + size : index;
}

}  // namespace feedline
