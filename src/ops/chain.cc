#include "ops/chain.h"

#include <algorithm>

#include "core/error.h"

namespace feedline {

Chain::Chain(Feature input, const Ops& ops) {
  require(!ops.empty(), "give at least one op");
  for (std::size_t next = 0; next < ops.size();) {
    OpPtr op = ops[next++];
    while (OpPtr both = next < ops.size() ? op->fused_with(*ops[next]) : nullptr) {
      op = std::move(both);
      ++next;
    }
    Feature output;
    with_context([&] { return op->describe(); },
                 [&] {
                   output = op->output(input);
                   motion_ = motion_ | op->motion(input);
                 });
    output.default_value = {};
    if (input.device.kind != Device::Kind::cpu) output.device = input.device;
    output.ops_applied = input.ops_applied + 1;
    links_.push_back({std::move(op), next, std::exchange(input, output), output});
  }
}

bool any_random(const Ops& ops) { return std::ranges::any_of(ops, &Op::is_random); }

bool any_reads_boxes(const Ops& ops) { return std::ranges::any_of(ops, &Op::reads_boxes); }

bool any_uses_sample_rate(const Ops& ops) {
  return std::ranges::any_of(ops, &Op::uses_sample_rate);
}

std::string describe(const Ops& ops) {
  std::string text;
  for (const OpPtr& op : ops) text += (text.empty() ? "" : ", ") + op->describe();
  return text;
}

}  // namespace feedline
