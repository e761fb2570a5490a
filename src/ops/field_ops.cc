#include "ops/field_ops.h"

#include "core/error.h"
#include "ops/annotations/steps.h"
#include "ops/image/moves_field.h"
#include "ops/op_step.h"

namespace feedline {

FieldOps::FieldOps(const Dataset& base, std::string_view field, const std::string& to)
    : base_(base), schema_(base.schema()), input_(field), output_(to.empty() ? field : to) {
  schema_.position(field);
  require(!schema_.contains(to), "there already is a field '{}'", to);
}

void FieldOps::append(const Dataset& dataset, const Ops& more, const MapOptions& options) {
  const std::size_t first = ops_.size();
  const std::string field = first == 0 ? input_ : output_;
  const Motion earlier = first == 0 ? Motion() : chain_->motion();
  ops_.insert(ops_.end(), more.begin(), more.end());
  if (!rate_ && any_uses_sample_rate(more)) rate_.emplace();
  Motion motion;
  with_context(fmt::format("field '{}'", field), [&] {
    const Feature& input = base_.schema()[input_];
    chain_ = std::make_shared<Chain>(rate_ ? rate_->attach(input, base_.schema()) : input, ops_);
    if (!rate_) motion = Chain(dataset.schema()[field], more).motion();
  });

  // Annotations that are named only now may still have to be turned with the photo.
  if (only_decodes_ && earlier.orients && input_ == output_ && names_annotations(options)) {
    MapOptions named = options;
    named.leave_boxes = named.leave_masks = named.leave_keypoints = false;
    following_ = {{Annotations(base_, field, named, earlier, ""), 0, first}};
    following_[0].annotations.forget_names();
  }
  const Schema others =
      with_context([&] { return describe(more); },
                   [&] { return add_other_fields(dataset.schema(), field, motion); });
  Annotations annotations(dataset, field, options, motion, describe(more));
  annotations.leave_to_ops(others);
  if (any_reads_boxes(more)) annotations.show_boxes_to_ops();
  Feature result = chain_->output();
  annotations.declare(result, schema_);
  if (!annotations.empty()) following_.push_back({std::move(annotations), first, ops_.size()});
  only_decodes_ &= !motion.moves && !motion.untracked && !names_annotations(options) &&
                   !options.leave_boxes && !options.leave_masks && !options.leave_keypoints;

  // A moved copy of a mask no longer lies on the image.
  if (chain_->motion().moves && result.image) result.image = "";
  schema_.set(output_, result);
  for (const auto& [name, feature] : others) schema_.set(name, feature);
  if (rate_) rate_->declare(schema_, output_, base_.schema(), input_ == output_);
}

Schema FieldOps::add_other_fields(const Schema& before, const std::string& field, Motion motion) {
  Schema others = OpSite{{field, before[field]}, {}, before}.other_outputs(*ops_.back());
  for (const std::string& name : others.names()) {
    other_fields_[ops_.size()].append(name, before[name]);
    require(!motion.moves || before[name].image != field,
            "field '{}' would miss the moves of the image ops beside it: map those on their own",
            name);
  }
  for (const auto& [name, feature] : before) {
    const std::string image = feature.image.value_or("");
    require(!others.contains(image) || others.contains(name) || name == field,
            "field '{}' lies on '{}', and cannot follow it: select the other fields", name, image);
  }
  return others;
}

std::vector<PlannedStep> FieldOps::steps() const {
  const std::vector<Chain::Link>& links = chain_->links();
  const std::uint64_t key = Hash().add(output_).value();
  std::vector<PlannedStep> steps;
  auto call = following_.begin();
  bool is_followed = false;
  for (const Chain::Link& link : links) {
    const bool is_first = &link == links.data();
    OpSite site{{is_first ? input_ : output_, link.input}, {output_, link.output}};
    if (rate_) {
      if (is_first) steps.push_back({rate_->load(link.input)});
      site.temporaries.append(audio::rate_field().name, audio::rate_field().value);
    }
    if (!is_followed && call != following_.end() && call->first < link.end) {
      steps.push_back({start_moves(call->annotations)});
      is_followed = true;
    }
    if (is_followed) site.temporaries.append(moves_field().name, moves_field().value);
    if (const auto others = other_fields_.find(link.end); others != other_fields_.end()) {
      for (const auto& [name, feature] : others->second) site.temporaries.append(name, feature);
    }
    steps.push_back({link.op->step(site), {key, link.input.ops_applied}});
    if (is_followed && call->end <= link.end) {
      steps.push_back({follow_moves(call++->annotations, base_)});
      is_followed = false;
    }
  }
  if (StepPtr store = rate_ ? rate_->store(chain_->output()) : nullptr)
    steps.push_back({std::move(store)});
  return steps;
}

}  // namespace feedline
