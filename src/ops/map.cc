#include "pipeline/map.h"

#include <algorithm>

#include "core/error.h"
#include "core/row.h"
#include "core/schema.h"
#include "media/image/feature.h"
#include "ops/field_ops.h"

namespace feedline {
namespace {

/// Remembers its calls, so that another map of the field can be planned with them.
class FieldMap final : public Map {
 public:
  FieldMap(const FieldOps& ops, Schema schema)
      : Map(ops.base(), ops.steps(), std::move(schema)), ops_(ops) {}

  const FieldOps& ops() const { return ops_; }

 private:
  FieldOps ops_;
};

/// `ops`, with those that must first see their input replaced.
Ops specialized(const Dataset& dataset, const std::string& field, Ops ops) {
  require(std::ranges::count(ops, nullptr) == 0, "field '{}': an op is null", field);
  for (auto op = ops.begin(); op != ops.end(); ++op) {
    const auto input = [&] {
      const Dataset own = dataset.select({field});
      return op == ops.begin() ? own : own.map(field, Ops(ops.begin(), op)).select({field});
    };
    if (OpPtr other = (*op)->specialized(input)) *op = std::move(other);
  }
  return ops;
}

/// Where a call must be cut in two, or the end. Only at the end of a call is it known how a photo's
/// boxes were turned with it, and an op that writes other fields is a call of its own.
Ops::const_iterator end_of_first_call(const Ops& ops, const Schema& schema) {
  const auto has_others = [&](const OpPtr& op) { return op && !op->other_outputs(schema).empty(); };
  if (!ops.empty() && has_others(ops[0])) return ops.begin() + 1;
  const auto reader =
      std::ranges::find_if(ops, [](const OpPtr& op) { return op && op->reads_boxes(); });
  return std::min(reader > ops.begin() ? reader : ops.end(), std::ranges::find_if(ops, has_others));
}

Feature narrowed_by_samples(const Reader& reader, std::size_t field) {
  std::vector<Feature> seen;
  SchemaInference::probe(reader.size(), [&](std::int64_t index) {
    const Tensor value = read_field(reader, index, field, {.position = index});
    seen.push_back({value.dtype(), value.shape()});
  });
  return narrowed_to(reader.schema().at(field).value, seen);
}

/// The schema of `ops`, with the types and channels that only the files can tell.
Schema narrowed_schema(const FieldOps& ops) {
  const Schema& before = ops.base().schema();
  Schema schema = ops.schema();
  for (std::size_t position = 0; position < schema.size(); ++position) {
    const auto& [name, feature] = ops.schema().at(position);
    const bool has_changed = name == ops.output() || position >= before.size() ||
                             feature.shape != before.at(position).value.shape;
    if (has_changed && depends_on_files(feature))
      schema.set(name, narrowed_by_samples(FieldMap(ops, schema), position));
  }
  return schema;
}

}  // namespace

Dataset Dataset::map(std::string_view field, const Ops& ops, const MapOptions& options) const {
  MapOptions own = options;
  if (own.to == field) own.to.clear();
  if (const auto split = end_of_first_call(ops, schema()); split < ops.end()) {
    const Dataset before = map(field, Ops(ops.begin(), split), own);
    const std::string result = own.to.empty() ? std::string(field) : std::exchange(own.to, {});
    return before.map(result, Ops(split, ops.end()), own);
  }
  const auto* last = dynamic_cast<const FieldMap*>(reader_.get());
  const bool continues =
      last != nullptr && own.to.empty() && !ops.empty() && last->ops().output() == field;
  FieldOps all = continues ? last->ops() : FieldOps(*this, field, own.to);
  all.append(*this, specialized(*this, std::string(field), ops), own);
  return Dataset(std::make_shared<FieldMap>(all, narrowed_schema(all)));
}

}  // namespace feedline
