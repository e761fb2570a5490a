#include "views/alignment.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/error.h"
#include "core/features.h"
#include "core/row.h"
#include "views/class_union.h"

namespace feedline {
namespace {

void align_names(std::vector<Dataset>& datasets) {
  const std::vector<std::string> names = datasets[0].schema().names();
  for (std::size_t i = 1; i < datasets.size(); ++i) {
    const std::vector<std::string> own = datasets[i].schema().names();
    require(std::ranges::is_permutation(own, names),
            "dataset {} has the fields {}, but the first has {}", i, fmt::join(own, ", "),
            fmt::join(names, ", "));
    if (own != names) datasets[i] = datasets[i].select(names);
  }
}

Feature unite_field(const std::vector<Dataset>& datasets, std::size_t field) {
  auto [name, united] = datasets[0].schema().at(field);
  for (std::size_t i = 1; i < datasets.size(); ++i) {
    const Feature& feature = datasets[i].schema().at(field).value;
    const std::optional<Feature> both = unite(united, feature);
    if (!both) {
      fail<OptionError>("field '{}' is {} in dataset {}, but {} before it", name,
                        describe_meaning(feature), i, describe_meaning(united));
    }
    require(has_rate(*both) || !has_rate(united) || !has_rate(feature),
            "field '{}' has another sample rate in dataset {} than before it, and no field would "
            "tell them apart: resample to one rate first",
            name, i);
    united = *both;
  }
  return united;
}

}  // namespace

Schema align_fields(std::vector<Dataset>& datasets) {
  require(!datasets.empty(), "give at least one dataset");
  align_names(datasets);
  Schema schema;
  for (std::size_t field = 0; field < datasets[0].schema().size(); ++field) {
    Feature feature = unite_field(datasets, field);
    feature.classes = unite_classes(datasets, field);
    schema.append(datasets[0].schema().at(field).name, std::move(feature));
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
    own[field] = is_wider(field) ? &with_extents_of(row[field], narrow[field]) : row[field];
    if (is_wider(field)) narrow[field].accept_pending(row[field]->accepted_pending());
  }
  reader.read(index, context, own.row());
  for (std::size_t field = 0; field < narrow.size(); ++field) {
    if (!is_wider(field)) continue;
    if (std::shared_ptr<Pending> pending = narrow[field].take_pending()) {
      row[field]->defer(std::move(pending));
    } else {
      row[field]->set(narrow[field].take());
    }
  }
}

}  // namespace feedline
