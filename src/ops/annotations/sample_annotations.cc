#include "ops/annotations/sample_annotations.h"

#include <feedline/cuda.h>

#include <algorithm>

namespace feedline {

SampleAnnotations::SampleAnnotations(const MapPlan& plan, std::int64_t index,
                                     const Context& context, Row row)
    : plan_(plan) {
  if (plan.calls.empty()) return;
  for (const Slot* slot : row) needed_.push_back(slot != nullptr);
  for (auto call = plan.calls.rbegin(); call != plan.calls.rend(); ++call) {
    const AnnotatedImage stated =
        call->annotations.annotated_image(*plan.base.reader(), index, context);
    if (call->annotations.add_needs(needed_, stated)) calls_.push_back({&*call, stated});
  }
}

void SampleAnnotations::intercept(RowBuilder& inner) {
  if (calls_.empty()) return;
  trail_of_op_.resize(plan_.ops.size());
  for (Call& call : calls_) {
    for (std::size_t op = call.planned->first; op < call.planned->end; ++op)
      trail_of_op_[op] = &call.trail;
    for (const Follower& field : call.planned->annotations.fields()) {
      if (!needed_[field.position]) continue;
      needed_[field.position] = false;
      inputs_.emplace_back(field.position, plan_.base.schema().at(field.position));
    }
  }
  for (auto& [position, slot] : inputs_) inner[position] = &with_extents_of(inner[position], slot);
}

void SampleAnnotations::write(Row row) {
  if (calls_.empty()) return;
  std::vector<Tensor> values(row.size());
  for (auto& [position, slot] : inputs_) values[position] = cuda::to_host(slot.take());
  for (auto call = calls_.rbegin(); call != calls_.rend(); ++call)
    call->planned->annotations.move(values, std::move(call->trail), call->stated);
  for (const auto& [position, slot] : inputs_) {
    if (row[position] != nullptr) row[position]->set(std::move(values[position]));
  }
}

}  // namespace feedline
