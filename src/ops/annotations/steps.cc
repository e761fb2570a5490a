#include "ops/annotations/steps.h"

#include <feedline/cuda.h>

#include "core/boxes.h"
#include "ops/image/moves_field.h"

namespace feedline {
namespace {

/// The fields, with any extents: objects leave, and masks change their size.
Schema fields_of(const Annotations& annotations) {
  Schema fields;
  for (const Follower& field : annotations.fields()) {
    Feature feature = field.feature;
    for (std::size_t axis = 0; axis < feature.shape.rank(); ++axis) feature.shape[axis] = kVariable;
    fields.append(field.name, feature);
  }
  return fields;
}

/// Its input, if it has one, is the boxes that an op reads.
class StartMoves final : public Step {
 public:
  explicit StartMoves(const Annotations& annotations)
      : Step(annotations.are_boxes_read() ? Schema{fields_of(annotations).at(0)} : Schema(),
             {moves_field()}) {}

  std::string describe() const override { return {}; }
  void run(Row in, Row out, Random /*random*/, const Call& /*call*/) const override {
    Moves moves;
    if (!in.empty()) {
      const BoxFormat format = inputs().at(0).value.box_format;
      const Tensor boxes = cuda::to_host(in[0]->view()).to(DType::float64);
      for (std::span rest = boxes.span<double>(); !rest.empty(); rest = rest.subspan(4))
        moves.boxes.push_back(to_corners({rest[0], rest[1], rest[2], rest[3]}, format));
      moves.are_boxes_fractions = is_ratio(format);
    }
    write_moves(moves, *out[0]);
  }
};

Schema with_moves(Schema fields) {
  fields.append(moves_field().name, moves_field().value);
  return fields;
}

/// Its inputs are its outputs, and then the moves.
class FollowMoves final : public Step {
 public:
  FollowMoves(Annotations annotations, Dataset base)
      : Step(with_moves(fields_of(annotations)), fields_of(annotations)),
        annotations_(std::move(annotations)),
        base_(std::move(base)) {}

  std::string describe() const override { return annotations_.describe(); }

  bool needs(std::size_t input, Row out, const Call& call) const override {
    if (input == out.size()) return true;
    if (out[input] != nullptr) annotations_.require_tracked(input);
    return out[input] != nullptr || annotations_.decides_objects(input) ||
           (annotations_.tells_orientation(input) && stated(call).height == 0);
  }

  void run(Row in, Row out, Random /*random*/, const Call& call) const override {
    std::vector<Tensor> values(out.size());
    for (std::size_t i = 0; i < out.size(); ++i) {
      if (in[i] != nullptr) values[i] = cuda::to_host(in[i]->view());
    }
    annotations_.move(values, read_moves(*in.back()), stated(call));
    for (std::size_t i = 0; i < out.size(); ++i) {
      if (out[i] != nullptr) out[i]->set(std::move(values[i]));
    }
  }

 private:
  AnnotatedImage stated(const Call& call) const {
    return annotations_.annotated_image(*base_.reader(), call.index, call.context);
  }

  Annotations annotations_;
  Dataset base_;
};

}  // namespace

StepPtr start_moves(const Annotations& annotations) {
  return std::make_shared<StartMoves>(annotations);
}

StepPtr follow_moves(Annotations annotations, Dataset base) {
  return std::make_shared<FollowMoves>(std::move(annotations), std::move(base));
}

}  // namespace feedline
