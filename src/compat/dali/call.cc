#include "compat/dali/operator.h"
#include "media/array/convert.h"
#include "media/image/plan.h"

namespace feedline::compat::dali {

std::shared_ptr<ImagePlan> Call::image() const {
  std::shared_ptr<ImagePlan> plan = inputs_[0]->take_pending<ImagePlan>();
  return plan ? plan : std::make_shared<ImagePlan>(input());
}

void Call::give(Tensor value, std::size_t position) const {
  Slot* slot = outputs_[position];
  if (slot == nullptr) return;
  const DType dtype = slot->feature().dtype;
  if (value.dtype() == dtype) return slot->set(std::move(value));
  media::convert_into(value, Tensor(dtype, value.shape(), slot->allocate(value.shape())));
}

void Call::give(std::shared_ptr<ImagePlan> image) const { output().defer(std::move(image)); }

}  // namespace feedline::compat::dali
