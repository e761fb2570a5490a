#include "ops/map_plan.h"

#include <algorithm>

#include "core/error.h"
#include "core/features.h"

namespace feedline {
namespace {

std::ptrdiff_t users_of_rate(const Schema& schema, const std::string& rate_field) {
  return std::ranges::count_if(
      schema, [&](const Schema::Entry& field) { return field.value.rate_field == rate_field; });
}

}  // namespace

MapPlan::MapPlan(const Dataset& base, std::string_view field, const std::string& to)
    : base(base),
      schema(base.schema()),
      input(schema.position(field)),
      output(to.empty() ? input : schema.size()),
      output_name_(to.empty() ? field : to) {
  require(!schema.contains(to), "there already is a field '{}'", to);
}

void MapPlan::append(const Dataset& dataset, const Ops& more, const MapOptions& options) {
  const std::size_t first = ops.size();
  const std::string field = first == 0 ? schema.at(input).name : output_name_;
  const Motion earlier = first == 0 ? Motion() : chain->motion();
  ops.insert(ops.end(), more.begin(), more.end());
  tracks_rate = any_uses_sample_rate(ops);
  Motion motion;
  with_context(fmt::format("field '{}'", field), [&] {
    chain = std::make_shared<Chain>(Schema::Entry{output_name_, input_with_rate()}, ops);
    if (!tracks_rate) motion = Chain({field, dataset.schema()[field]}, more).motion();
  });

  // Annotations that are named only now may still have to be turned with the photo.
  if (only_decodes_ && earlier.orients && input == output && names_annotations(options)) {
    MapOptions named = options;
    named.leave_boxes = named.leave_masks = named.leave_keypoints = false;
    calls = {{Annotations(base, field, named, earlier, ""), 0, first}};
    calls[0].annotations.forget_names();
  }
  Annotations annotations(dataset, field, options, motion, describe(more));
  Feature result = chain->output();
  annotations.declare(result, schema);
  if (!annotations.empty()) calls.push_back({std::move(annotations), first, ops.size()});
  only_decodes_ &= !motion.moves && !motion.untracked && !names_annotations(options) &&
                   !options.leave_boxes && !options.leave_masks && !options.leave_keypoints;

  // A moved copy of a mask no longer lies on the image.
  if (chain->motion().moves && result.image) result.image = "";
  schema.set(output_name_, result);
  if (tracks_rate) declare_rate(result);
}

/// A field `sample_rate` that describes no other field is taken to describe this one.
Feature MapPlan::input_with_rate() {
  const Schema& fields = base.schema();
  Feature feature = fields.at(input).value;
  if (!tracks_rate) return feature;
  const bool is_offered = fields.contains(kRateField) && fields[kRateField].shape.rank() == 0 &&
                          !is_string(fields[kRateField].dtype) &&
                          users_of_rate(fields, kRateField) == 0;
  if (!has_rate(feature) && is_offered) feature.rate_field = kRateField;
  rate_input = fields.find(feature.rate_field);
  return feature;
}

void MapPlan::declare_rate(Feature& result) {
  if (!rate_output && rate_input && input == output &&
      users_of_rate(base.schema(), schema.at(*rate_input).name) <= 1) {
    rate_output = rate_input;
  }
  if (!rate_output && result.sample_rate == 0 && has_rate(result)) {
    const std::string name =
        schema.contains(kRateField) ? fmt::format("{}_{}", output_name_, kRateField) : kRateField;
    require(!schema.contains(name), "there already is a field '{}', which its rate needs", name);
    rate_output = schema.size();
    schema.append(name, {DType::int64});
  }
  result.rate_field = rate_output ? schema.at(*rate_output).name : "";
  schema.set(output_name_, result);
}

}  // namespace feedline
