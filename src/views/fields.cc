#include <algorithm>

#include "core/error.h"
#include "core/row.h"
#include "core/view.h"

namespace feedline {
namespace {

/// `feature`, naming other fields as they are called in `origins`, which maps new names to old.
Feature relinked(Feature feature, const Named<std::string>& origins) {
  const auto new_name = [&](const std::string& old) {
    const auto found = std::ranges::find(origins, old, &Named<std::string>::Entry::value);
    return found != origins.end() ? found->name : "";
  };
  if (!feature.rate_field.empty()) feature.rate_field = new_name(feature.rate_field);
  // An image that is left out may come back in a zip, unless another field takes its name.
  if (feature.image && (!new_name(*feature.image).empty() || origins.contains(*feature.image)))
    feature.image = new_name(*feature.image);
  return feature;
}

/// Some of the base's fields, under any names.
class Fields final : public View {
 public:
  /// `origins` maps each new name to the base's.
  Fields(const Dataset& base, const Named<std::string>& origins) : View(base) {
    require(!origins.empty(), "choose at least one field");
    for (const auto& [name, origin] : origins) {
      require(!name.empty(), "a field's name must not be empty");
      require(!schema_.contains(name), "there would be two fields named '{}'", name);
      origins_.push_back(base.schema().position(origin));
      schema_.append(name, relinked(base.schema()[origin], origins));
    }
  }

  const Schema& schema() const override { return schema_; }

  void read(std::int64_t index, const Context& context, Row row) const override {
    RowBuilder inner(base().schema().size());
    for (std::size_t field = 0; field < row.size(); ++field) inner[origins_[field]] = row[field];
    base().read(index, context, inner.row());
  }

  Location locate(std::int64_t index, std::size_t field, std::int64_t epoch) const override {
    return base().locate(index, origins_[field], epoch);
  }

  void explain(Explanation& explanation, const Explanation::Demand& demand) const override {
    Explanation::Demand inner;
    std::vector<std::string> renamed;
    for (std::size_t field = 0; field < origins_.size(); ++field) {
      const std::string& name = schema_.at(field).name;
      const std::string& origin = base().schema().at(origins_[field]).name;
      if (!demand.contains(name)) continue;
      inner[origin] = demand.at(name);
      if (name != origin) renamed.push_back(fmt::format("{} to {}", origin, name));
    }
    explanation.add_reader(base(), inner);
    if (!renamed.empty()) explanation.add_line("rename " + list_of_fields(renamed));
  }

 private:
  std::optional<Hash> difference() const override {
    return Hash().add("fields").add(std::as_bytes(std::span(origins_)));
  }

  Schema schema_;
  std::vector<std::size_t> origins_;
};

}  // namespace

Dataset Dataset::select(const std::vector<std::string>& fields) const {
  Named<std::string> origins;
  for (const std::string& field : fields) origins.append(field, field);
  return Dataset(std::make_shared<Fields>(*this, origins));
}

Dataset Dataset::rename(const Named<std::string>& new_names) const {
  for (const auto& change : new_names) schema().position(change.name);
  Named<std::string> origins;
  for (const std::string& name : schema().names()) {
    origins.append(new_names.contains(name) ? new_names[name] : name, name);
  }
  return Dataset(std::make_shared<Fields>(*this, origins));
}

}  // namespace feedline
