#include <algorithm>

#include "core/error.h"
#include "core/row.h"
#include "core/schema.h"
#include "core/stopwatch.h"
#include "gpu/work.h"
#include "readers/video/handover.h"
#include "transforms/annotations/annotations.h"
#include "transforms/array/surveying.h"
#include "transforms/audio/plan.h"
#include "transforms/chain.h"
#include "transforms/image/feature.h"
#include "transforms/view.h"

namespace feedline {
namespace {

/// Annotations, and the ops [first, end) that they follow.
struct Joint {
  Annotations annotations;
  std::size_t first;
  std::size_t end;
};

class Map final : public View {
 public:
  Map(const Dataset& base, std::string_view field, const std::string& to, Ops ops,
      std::optional<Joint> joint)
      : View(base),
        schema_(base.schema()),
        input_(schema_.position(field)),
        output_(to == field ? input_ : schema_.size()),
        chain_(with_context(fmt::format("field '{}'", field),
                            [&] { return Chain({to, schema_[field]}, std::move(ops)); })),
        joint_(std::move(joint)),
        key_(Hash().add(to).value()) {
    require(to == field || !schema_.contains(to), "there already is a field '{}'", to);
    schema_.set(to, chain_.output());
    if (joint_) declare_moved(*joint_);
    for (std::size_t position = 0; position < schema_.size(); ++position) {
      const auto& [name, feature] = schema_.at(position);
      const bool has_changed = position == output_ || feature.shape != base.schema()[name].shape;
      if (has_changed && depends_on_files(feature)) schema_.set(name, survey(position));
    }
  }

  /// The same map with more ops, which are planned together with its own. Null if they cannot be.
  std::shared_ptr<const Map> extended(std::string_view field, const Ops& more,
                                      std::optional<Joint> joint) const {
    if (field != schema_.at(output_).name || (joint && (joint_ || input_ != output_)))
      return nullptr;
    Ops all = chain_.ops();
    all.insert(all.end(), more.begin(), more.end());
    if (joint) joint = {joint->annotations, chain_.ops().size(), all.size()};
    return std::make_shared<Map>(base_dataset(), schema_.at(input_).name, std::string(field),
                                 std::move(all), joint ? joint : joint_);
  }

  const Schema& schema() const override { return schema_; }
  bool is_random() const override { return any_random(chain_.ops()) || base().is_random(); }

  std::optional<std::uint64_t> content_hash() const override {
    Hash hash = Hash().add(input_).add(output_).add(describe(chain_.ops()));
    if (joint_) joint_->annotations.add_to(hash.add(joint_->first).add(joint_->end));
    return derived_content_hash(hash);
  }

  Location locate(std::int64_t index, std::size_t field, std::int64_t epoch) const override {
    return base().locate(index, field == output_ ? input_ : field, epoch);
  }

  void read(std::int64_t index, const Context& context, Row row) const override {
    const Row inherited = row.first(base().schema().size());
    const bool wants_annotations = joint_ && joint_->annotations.any_wanted(row);
    if (row[output_] == nullptr && !wants_annotations)
      return base().read(index, context, inherited);

    Slot own_input(base().schema().at(input_));
    RowBuilder inner(inherited.size());
    for (std::size_t field = 0; field < inherited.size(); ++field) inner[field] = inherited[field];
    if (input_ == output_ || inner[input_] == nullptr) inner[input_] = &own_input;
    std::vector<Slot> unmoved;
    if (wants_annotations) unmoved = joint_->annotations.intercept(base().schema(), inner);
    Handover handover(*inner[input_], inner[input_] == &own_input && chain_.starts_on_canvas());
    read_input(index, context, inner);

    const Stopwatch stopwatch(time_in_transforms);
    with_context([&] { return source_of(base(), index, input_, context.epoch); },
                 [&] {
                   const Tensor input = at_hand(handover.value());
                   const Random random = context.random().fork(key_);
                   if (!wants_annotations)
                     return chain_.apply(input, random, *row[output_], {nullptr});
                   Trail trail;
                   Slot unwanted(schema_.at(output_));
                   chain_.apply(input, random, row[output_] != nullptr ? *row[output_] : unwanted,
                                {&trail, joint_->first, joint_->end});
                   joint_->annotations.move(unmoved, trail, row);
                 });
  }

 private:
  // An input for a card is needed now, and not with its batch.
  void read_input(std::int64_t index, const Context& context, RowBuilder& inner) const {
    const bool is_for_card = gpu::is_card(inner[input_]->feature().device);
    const gpu::JpegPermit permit(gpu::JpegPermit::is_given() && !is_for_card);
    base().read(index, context, inner.row());
  }
  static Tensor at_hand(const Tensor& input) {
    return gpu::is_deferred(input) ? gpu::settle(input, input.device()) : input;
  }

  void declare_moved(const Joint& joint) {
    Ops followed = chain_.ops();
    followed.resize(joint.end);
    joint.annotations.declare(Chain(base().schema().at(input_), followed).output(), schema_);
  }

  Feature survey(std::size_t field) const {
    std::vector<Feature> seen;
    SchemaInference::survey(size(), [&](std::int64_t index) {
      Slot slot(schema_.at(field));
      RowBuilder row(schema_.size());
      row[field] = &slot;
      read(index, {.position = index}, row.row());
      seen.push_back({slot.view().dtype(), slot.view().shape()});
    });
    return settle_from_files(schema_.at(field).value, seen);
  }

  Schema schema_;
  std::size_t input_;
  std::size_t output_;
  Chain chain_;
  std::optional<Joint> joint_;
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
  if (auto resampled = audio::map_with_rate_field(*this, field, ops, options)) return *resampled;
  const std::string to = options.to.empty() ? std::string(field) : options.to;
  const Ops settled = settle(*this, field, ops);
  std::optional<Joint> joint;
  if (moves_annotations(options)) {
    require(to == field, "annotations move in place, so the picture must too: leave out to=");
    joint = {Annotations(schema(), schema().position(field), options), 0, ops.size()};
  }
  const auto* last = dynamic_cast<const Map*>(reader_.get());
  if (last != nullptr && to == field && !ops.empty()) {
    if (auto longer = last->extended(field, settled, joint)) return Dataset(std::move(longer));
  }
  return Dataset(std::make_shared<Map>(*this, field, to, settled, joint));
}

}  // namespace feedline
