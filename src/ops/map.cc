#include <feedline/cuda.h>

#include <algorithm>

#include "core/classes.h"
#include "core/error.h"
#include "core/row.h"
#include "core/schema.h"
#include "core/stopwatch.h"
#include "core/view.h"
#include "formats/video/handover.h"
#include "gpu/work.h"
#include "media/image/feature.h"
#include "ops/annotations/sample_annotations.h"
#include "ops/array/probing.h"
#include "ops/map_plan.h"

namespace feedline {
namespace {

class Map final : public View {
 public:
  explicit Map(MapPlan plan)
      : View(plan.base),
        plan_(std::move(plan)),
        schema_(plan_.schema),
        key_(Hash().add(schema_.at(plan_.output).name).value()) {
    const Schema& before = base().schema();
    for (std::size_t position = 0; position < schema_.size(); ++position) {
      const auto& [name, feature] = schema_.at(position);
      const bool has_changed = position == plan_.output || position >= before.size() ||
                               feature.shape != before.at(position).value.shape;
      if (has_changed && depends_on_files(feature)) schema_.set(name, survey(position));
    }
  }

  const MapPlan& plan() const { return plan_; }

  const Schema& schema() const override { return schema_; }
  bool is_random() const override { return any_random(plan_.ops) || base().is_random(); }

  Metadata metadata() const override {
    Metadata metadata = base().metadata();
    const Classes* classes = main_classes(schema_);
    if (classes != nullptr && classes != main_classes(base().schema()))
      classes->describe_in(metadata);
    return metadata;
  }

  Location locate(std::int64_t index, std::size_t field, std::int64_t epoch) const override {
    const bool is_made = field == plan_.output || field == plan_.rate_output;
    return base().locate(index, is_made ? plan_.input : field, epoch);
  }

  void read(std::int64_t index, const Context& context, Row row) const override {
    const Schema& inherited = base().schema();
    RowBuilder inner(inherited.size());
    for (std::size_t field = 0; field < inherited.size(); ++field) inner[field] = row[field];
    SampleAnnotations annotations(plan_, index, context, row);
    Slot* rate = nullptr;
    if (const std::optional<std::size_t> field = plan_.rate_output) {
      rate = row[*field];
      if (*field < inherited.size()) inner[*field] = nullptr;
    }
    if (const int fixed = schema_.at(plan_.output).value.sample_rate; fixed > 0 && rate != nullptr)
      std::exchange(rate, nullptr)->set(Tensor::scalar(fixed));
    if (row[plan_.output] == nullptr && !annotations.are_wanted() && rate == nullptr)
      return base().read(index, context, inner.row());

    const std::size_t input = plan_.input;
    Slot own_input(inherited.at(input));
    if (input == plan_.output || inner[input] == nullptr)
      inner[input] = &with_extents_of(row[plan_.output], own_input);
    std::optional<Slot> own_rate;
    if (plan_.rate_input && inner[*plan_.rate_input] == nullptr)
      inner[*plan_.rate_input] = &own_rate.emplace(inherited.at(*plan_.rate_input));
    annotations.intercept(inner);
    Handover handover(*inner[input], inner[input] == &own_input && plan_.chain->starts_on_canvas());
    read_input(index, context, inner);

    const Stopwatch stopwatch(context.transform_time);
    with_context([&] { return source_of(base(), index, input, context.pass_or_epoch()); },
                 [&] {
                   SideData side{.tracks_rate = plan_.tracks_rate,
                                 .sample_rate = input_rate(inner)};
                   Slot unwanted(schema_.at(plan_.output));
                   Slot& output = row[plan_.output] != nullptr ? *row[plan_.output] : unwanted;
                   plan_.chain->apply(at_hand(handover.value()), context.random().fork(key_),
                                      output, side, annotations.trails());
                   annotations.write(row);
                   if (rate != nullptr) rate->set(Tensor::scalar(side.sample_rate));
                 });
  }

 private:
  std::optional<Hash> difference() const override {
    Hash hash = Hash().add(plan_.input).add(plan_.output).add(describe(plan_.ops));
    for (const MapPlan::Call& call : plan_.calls)
      call.annotations.add_to(hash.add(call.first).add(call.end));
    return hash.add(plan_.rate_input.value_or(SIZE_MAX)).add(plan_.rate_output.value_or(SIZE_MAX));
  }

  // An input for a GPU is needed now, and not with its batch.
  void read_input(std::int64_t index, const Context& context, RowBuilder& inner) const {
    const bool is_for_gpu = gpu::is_gpu(inner[plan_.input]->feature().device);
    const gpu::JpegPermit permit(gpu::JpegPermit::is_given() && !is_for_gpu);
    base().read(index, context, inner.row());
  }
  static Tensor at_hand(const Tensor& input) {
    return gpu::is_deferred(input) ? gpu::settle(input, input.device()) : input;
  }

  double input_rate(RowBuilder& inner) const {
    const int fixed = base().schema().at(plan_.input).value.sample_rate;
    if (fixed > 0 || !plan_.rate_input) return fixed;
    return inner[*plan_.rate_input]->view().to(DType::float64).item<double>();
  }

  Feature survey(std::size_t field) const {
    std::vector<Feature> seen;
    SchemaInference::survey(size(), [&](std::int64_t index) {
      const Tensor value = read_field(*this, index, field, {.position = index});
      seen.push_back({value.dtype(), value.shape()});
    });
    return narrowed_to(schema_.at(field).value, seen);
  }

  MapPlan plan_;
  Schema schema_;
  std::uint64_t key_;
};

/// `ops`, with those that must first see their input replaced.
Ops settle(const Dataset& dataset, std::string_view field, Ops ops) {
  for (auto op = ops.begin(); op != ops.end(); ++op) {
    const auto input = [&] {
      const Dataset own = dataset.select({std::string(field)});
      return op == ops.begin() ? own
                               : own.map(field, Ops(ops.begin(), op)).select({std::string(field)});
    };
    if (const auto* check = dynamic_cast<const InputCheck*>(op->get())) check->check_input(input());
    const auto* surveying = dynamic_cast<const ProbingOp*>(op->get());
    if (surveying != nullptr && !surveying->is_settled()) *op = surveying->settled_on(input());
  }
  return ops;
}

}  // namespace

Dataset Dataset::map(std::string_view field, const Ops& ops, const MapOptions& options) const {
  MapOptions own = options;
  if (own.to == field) own.to.clear();
  // Maps of one field in a row are planned together, so that their ops fuse.
  const auto* last = dynamic_cast<const Map*>(reader_.get());
  const bool continues = last != nullptr && own.to.empty() && !ops.empty() &&
                         schema().at(last->plan().output).name == field;
  MapPlan plan = continues ? last->plan() : MapPlan(*this, field, own.to);
  plan.append(*this, settle(*this, field, ops), own);
  return Dataset(std::make_shared<Map>(std::move(plan)));
}

}  // namespace feedline
