#include "ops/op_step.h"

#include <algorithm>
#include <array>

namespace feedline {
namespace {

Schema ports_of(const Schema::Entry& field, const Schema& offered,
                const std::vector<std::string>& chosen) {
  Schema ports = {field};
  for (const auto& [name, feature] : offered) {
    if (std::ranges::count(chosen, name) > 0) ports.append(name, feature);
  }
  return ports;
}

Schema written_by(const Op& op, const OpSite& site) {
  Schema fields = site.temporaries;
  for (const auto& [name, feature] : site.other_outputs(op)) fields.set(name, feature);
  return fields;
}

}  // namespace

Schema OpSite::other_outputs(const Op& op) const {
  Schema fields = temporaries;
  fields.set(input.name, input.value);
  Schema others;
  for (const auto& [name, feature] : op.other_outputs(fields)) {
    if (name != input.name) others.append(name, feature);
  }
  return others;
}

OpStep::OpStep(const Op& op, const OpSite& site, const std::vector<std::string>& temporaries)
    : Step(ports_of(site.input, site.temporaries, temporaries),
           ports_of(site.output, written_by(op, site), temporaries)),
      op_(op) {}

void apply_by_step(const Op& op, const Tensor& input, Random random, Slot& output) {
  const Schema::Entry field{"input", {input.dtype(), input.shape()}};
  const OpSite site{field, {"output", op.output(field.value)}};
  Slot given(field);
  given.set(input);
  const Context context;
  op.step(site)->run(std::array{&given}, std::array{&output}, random, {0, context});
}

}  // namespace feedline
