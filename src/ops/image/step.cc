#include "ops/image/step.h"

#include "ops/image/moves_field.h"

namespace feedline {

ImageStep::ImageStep(const Op& op, const OpSite& site, bool is_final)
    : OpStep(op, site, {moves_field().name}), is_final_(is_final), reads_boxes_(op.reads_boxes()) {}

bool ImageStep::needs(std::size_t input, Row out, const Call& call) const {
  return reads_boxes_ || OpStep::needs(input, out, call);
}

void ImageStep::run(Row in, Row out, Random random, const Call& call) const {
  std::shared_ptr<ImagePlan> plan = in[0]->take_pending<ImagePlan>();
  if (!plan) plan = std::make_shared<ImagePlan>(in[0]->view(), inputs().at(0).value.white);
  if (call.shared != nullptr) {
    if (!*call.shared)
      *call.shared = std::make_shared<media::SharedDecodes>(media::SharedDecodes{call.twins});
    plan->shared_decodes() = std::static_pointer_cast<media::SharedDecodes>(*call.shared);
  }
  if (temporary(out) == nullptr && !reads_boxes_) {
    edit(*plan, random);
  } else {
    Moves moves = read_moves(*temporary(in));
    plan->record_moves(&moves);
    edit(*plan, random);
    plan->record_moves(nullptr);
    if (temporary(out) != nullptr) write_moves(moves, *temporary(out));
  }
  if (out[0] == nullptr) return;
  if (is_final_) return out[0]->defer(std::make_shared<FinishedImage>(std::move(plan)));
  out[0]->defer(std::move(plan));
}

Step::Fusion ImageStep::fusion() const {
  return {&typeid(ImagePlan), is_final_ ? &typeid(FinishedImage) : &typeid(ImagePlan)};
}

}  // namespace feedline
