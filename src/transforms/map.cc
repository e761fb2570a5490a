#include <algorithm>

#include "core/error.h"
#include "core/row.h"
#include "core/schema.h"
#include "core/stopwatch.h"
#include "transforms/array/surveying.h"
#include "transforms/chain.h"
#include "transforms/image/feature.h"
#include "transforms/view.h"

namespace feedline {
namespace {

class Map final : public View {
 public:
  Map(const Dataset& base, std::string_view field, const std::string& to, Ops ops)
      : View(base),
        schema_(base.schema()),
        input_(schema_.position(field)),
        output_(to == field ? input_ : schema_.size()),
        chain_(with_context(fmt::format("field '{}'", field),
                            [&] { return Chain({to, schema_[field]}, std::move(ops)); })),
        key_(Hash().add(to).value()) {
    require(to == field || !schema_.contains(to), "there already is a field '{}'", to);
    schema_.set(to, chain_.output());
    if (depends_on_files(chain_.output())) schema_.set(to, survey_output());
  }

  /// The same map with more ops, which are planned together with its own. Null for another field.
  std::shared_ptr<const Map> extended(std::string_view field, const Ops& more) const {
    if (field != schema_.at(output_).name) return nullptr;
    Ops all = chain_.ops();
    all.insert(all.end(), more.begin(), more.end());
    return std::make_shared<Map>(base_dataset(), schema_.at(input_).name, std::string(field),
                                 std::move(all));
  }

  const Schema& schema() const override { return schema_; }
  bool is_random() const override { return any_random(chain_.ops()) || base().is_random(); }

  std::optional<std::uint64_t> content_hash() const override {
    return derived_content_hash(Hash().add(input_).add(output_).add(describe(chain_.ops())));
  }

  Location locate(std::int64_t index, std::size_t field, std::int64_t epoch) const override {
    return base().locate(index, field == output_ ? input_ : field, epoch);
  }

  void read(std::int64_t index, const Context& context, Row row) const override {
    const Row inherited = row.first(base().schema().size());
    if (row[output_] == nullptr) return base().read(index, context, inherited);

    Slot own_input(base().schema().at(input_));
    RowBuilder inner(inherited.size());
    for (std::size_t field = 0; field < inherited.size(); ++field) inner[field] = inherited[field];
    if (input_ == output_ || inner[input_] == nullptr) inner[input_] = &own_input;
    base().read(index, context, inner.row());

    const Stopwatch stopwatch(time_in_transforms);
    with_context(
        [&] { return source_of(base(), index, input_, context.epoch); },
        [&] { chain_.apply(inner[input_]->view(), context.random().fork(key_), *row[output_]); });
  }

 private:
  Feature survey_output() const {
    std::vector<Feature> seen;
    SchemaInference::survey(size(), [&](std::int64_t index) {
      Slot slot(schema_.at(output_));
      RowBuilder row(schema_.size());
      row[output_] = &slot;
      read(index, {.position = index}, row.row());
      seen.push_back({slot.view().dtype(), slot.view().shape()});
    });
    return settle_from_files(chain_.output(), seen);
  }

  Schema schema_;
  std::size_t input_;
  std::size_t output_;
  Chain chain_;
  std::uint64_t key_;
};

/// `ops`, with those that must first see their input replaced.
Ops settle(const Dataset& dataset, std::string_view field, Ops ops) {
  for (auto op = ops.begin(); op != ops.end(); ++op) {
    const auto* surveying = dynamic_cast<const SurveyingOp*>(op->get());
    if (surveying == nullptr || surveying->is_settled()) continue;
    const Dataset input = dataset.select({std::string(field)});
    *op = surveying->settled_on(op == ops.begin() ? input : input.map(field, Ops(ops.begin(), op)));
  }
  return ops;
}

}  // namespace

Dataset Dataset::map(std::string_view field, const Ops& ops, const MapOptions& options) const {
  const std::string to = options.to.empty() ? std::string(field) : options.to;
  const Ops settled = settle(*this, field, ops);
  const auto* last = dynamic_cast<const Map*>(reader_.get());
  if (last != nullptr && to == field && !ops.empty()) {
    if (auto longer = last->extended(field, settled)) return Dataset(std::move(longer));
  }
  return Dataset(std::make_shared<Map>(*this, field, to, settled));
}

}  // namespace feedline
