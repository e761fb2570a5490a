#include "ops/batch/op.h"

#include <algorithm>

#include "core/error.h"

namespace feedline {
namespace {

[[noreturn]] void refuse_single_sample() {
  fail<OptionError>("it works on whole batches: give it to the loader, in batch_ops=[...]");
}

}  // namespace

Tensor& BatchOp::Rows::stacked(std::string_view field) const {
  return std::get<Tensor>(std::ranges::find(columns, field, &Named<Column>::Entry::name)->value);
}

Feature BatchOp::output(const Feature& /*input*/) const { refuse_single_sample(); }

void BatchOp::apply(const Tensor& /*input*/, Random /*random*/, Slot& /*output*/) const {
  refuse_single_sample();
}

}  // namespace feedline
