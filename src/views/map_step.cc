#include <algorithm>
#include <set>

#include "core/error.h"
#include "pipeline/map.h"

namespace feedline {
namespace {

void check_names(const Schema& fields) {
  std::set<std::string_view> seen;
  for (const auto& [name, feature] : fields)
    require(!name.empty() && seen.insert(name).second, "it names '{}' twice, or that is empty",
            name);
}

void check_step(const Step& step, const Schema& schema) {
  require(!step.outputs().empty(), "it has no outputs");
  check_names(step.inputs());
  check_names(step.outputs());
  for (const auto& [name, taken] : step.inputs()) {
    const Feature& given = schema[name];
    require((taken.dtype == given.dtype || taken.dtype == DType::any) &&
                taken.shape.admits(given.shape),
            "it takes '{}' as {}, but that is {}", name, to_string(taken), to_string(given));
    require_on_host({{name, given}}, "map steps");
  }
  for (const auto& [name, feature] : schema) {
    const bool is_named = step.inputs().contains(name) || step.outputs().contains(name);
    const std::string image = feature.image.value_or("");
    require(is_named || !step.outputs().contains(image),
            "it writes '{}', on which '{}' lies: make that an output too, or an input if it stays "
            "as it is",
            image, name);
  }
}

}  // namespace

Dataset Dataset::map(const StepPtr& step) const {
  require(step != nullptr, "the step is null");
  require(!step->describe().empty(), "a step must describe itself");
  with_context(step->describe(), [&] { check_step(*step, schema()); });

  // The step's place comes after all that its fields have been through, so no two steps draw alike.
  std::uint32_t place = 0;
  for (const auto& [name, feature] : schema()) {
    if (step->inputs().contains(name) || step->outputs().contains(name))
      place = std::max(place, feature.ops_applied);
  }
  Schema result = schema();
  for (auto [name, feature] : step->outputs()) {
    feature.ops_applied = place + 1;
    result.set(name, feature);
  }
  const std::uint64_t key = Hash().add(step->outputs().at(0).name).value();
  return Dataset(std::make_shared<Map>(*this, std::vector<PlannedStep>{{step, {key, place}}},
                                       std::move(result)));
}

}  // namespace feedline
