#include "views/class_union.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "core/classes.h"
#include "core/error.h"
#include "core/row.h"
#include "core/view.h"

namespace feedline {
namespace {

using Renumbering = std::map<std::int64_t, std::int64_t>;

/// A value that is no class's label, such as a mask's background, stays.
class Renumbered final : public View {
 public:
  Renumbered(const Dataset& base, std::size_t field, Renumbering labels)
      : View(base), field_(field), labels_(std::move(labels)) {
    require_on_host({base.schema().at(field)}, "unite its classes");
  }

  void read(std::int64_t index, const Context& context, Row row) const override {
    if (row[field_] == nullptr) return base().read(index, context, row);
    Slot stored(schema().at(field_));
    RowBuilder inner(row.size());
    for (std::size_t field = 0; field < row.size(); ++field) inner[field] = row[field];
    inner[field_] = &with_extents_of(row[field_], stored);
    base().read(index, context, inner.row());

    const Tensor values = stored.take().to(DType::int64).clone();
    for (std::int64_t& value : values.span<std::int64_t>()) {
      if (const auto found = labels_.find(value); found != labels_.end()) value = found->second;
    }
    row[field_]->set(values);
  }

  std::string describe() const override {
    return schema().at(field_).name + ": renumber the classes";
  }

 private:
  std::optional<Hash> difference() const override {
    Hash hash = Hash().add("renumbered").add(field_);
    for (const auto& [from, to] : labels_) hash.add(from).add(to);
    return hash;
  }

  std::size_t field_;
  Renumbering labels_;
};

class ClassUnion {
 public:
  /// Returns the labels of `part` that change.
  Renumbering add(const Classes& part) {
    const bool is_first = united_.entries.empty();
    // ImageNet has two classes named "crane": the n-th of a name is the n-th everywhere.
    std::unordered_map<std::string_view, std::size_t> occurrences;
    std::vector<const Classes::Entry*> unknown;
    Renumbering labels;
    for (const Classes::Entry& entry : part.entries) {
      const std::vector<std::int64_t>& known = labels_by_name_[entry.name];
      const std::size_t nth = occurrences[entry.name]++;
      if (nth >= known.size()) {
        unknown.push_back(&entry);
      } else {
        require(labels.emplace(entry.label, known[nth]).first->second == known[nth],
                "class '{}' shares its label with another, but not in the datasets before",
                entry.name);
      }
    }
    for (const Classes::Entry* entry : unknown) {
      const std::int64_t label =
          labels.emplace(entry->label, is_first ? entry->label : next_).first->second;
      next_ = std::max(next_, label + 1);
      labels_by_name_[entry->name].push_back(label);
      united_.entries.push_back({entry->name, label, entry->id});
    }
    std::erase_if(labels, [](const auto& change) { return change.first == change.second; });
    return labels;
  }

  const Classes& result() const { return united_; }

 private:
  Classes united_;
  std::unordered_map<std::string, std::vector<std::int64_t>> labels_by_name_;
  std::int64_t next_ = 0;
};

}  // namespace

std::shared_ptr<const Classes> unite_classes(std::vector<Dataset>& datasets, std::size_t field) {
  const std::string name = datasets[0].schema().at(field).name;
  std::shared_ptr<const Classes> first;
  ClassUnion all;
  bool any_outdated = false;
  bool any_changed = false;
  for (Dataset& dataset : datasets) {
    const std::shared_ptr<const Classes> own = dataset.schema().at(field).value.classes;
    if (!own) continue;
    if (!first) first = own;
    any_outdated |= own->is_outdated;
    Renumbering labels =
        with_context(fmt::format("field '{}'", name), [&] { return all.add(*own); });
    any_changed |= !labels.empty();
    if (!labels.empty())
      dataset = Dataset(std::make_shared<Renumbered>(dataset, field, std::move(labels)));
  }
  require(!any_outdated || !any_changed,
          "field '{}' was computed from labels that mean other classes in each dataset: join the "
          "datasets first, or declare the field in schema= if a function has made them agree",
          name);
  if (!first) return nullptr;
  if (any_outdated) return all.result().outdated();
  return all.result().entries == first->entries ? first : std::make_shared<Classes>(all.result());
}

}  // namespace feedline
