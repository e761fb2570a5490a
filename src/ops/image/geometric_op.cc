#include <feedline/geometric_op.h>

#include "core/error.h"
#include "core/settings.h"
#include "media/image/feature.h"
#include "ops/image/step.h"

namespace feedline::image {
namespace {

/// Checks what an op from outside asks of a plan.
class CheckedEditor final : public Editor {
 public:
  CheckedEditor(ImagePlan& plan, Motion allowed) : plan_(plan), allowed_(allowed) {}

  Size size() const override { return plan_.size(); }

  void crop(int top, int left, Size part) override {
    require(allowed_.moves && allowed_.crops,
            "the op crops, but its motion() says that it does not");
    const Size whole = size();
    if (top < 0 || left < 0 || part.height <= 0 || part.width <= 0 ||
        part.height > whole.height - top || part.width > whole.width - left) {
      fail<DataError>("a crop of ({}, {}) at ({}, {}) does not lie within the image of ({}, {})",
                      part.height, part.width, top, left, whole.height, whole.width);
    }
    plan_.crop({top, left, part.height, part.width});
  }

  void resize(Size size, Interpolation interpolation) override {
    require(allowed_.moves, "the op resizes, but its motion() says that it does not");
    if (size.height <= 0 || size.width <= 0)
      fail<DataError>("cannot resize to ({}, {})", size.height, size.width);
    check_image_size(size.height, size.width);
    plan_.resize(size, {interpolation});
  }

  void flip_horizontally() override {
    require_mirrors();
    plan_.flip_horizontally();
  }
  void flip_vertically() override {
    require_mirrors();
    plan_.flip_vertically();
  }

 private:
  void require_mirrors() const {
    require(allowed_.moves && allowed_.mirrors,
            "the op flips, but its motion() says that it does not");
  }

  ImagePlan& plan_;
  Motion allowed_;
};

class GeometricStep final : public ImageStep {
 public:
  GeometricStep(const GeometricOp& op, const OpSite& site)
      : ImageStep(op, site, false), op_(op), motion_(op.motion(site.input.value)) {}

 private:
  void edit(ImagePlan& plan, Random random) const override {
    CheckedEditor editor(plan, motion_);
    with_context([&] { return describe(); }, [&] { op_.edit(editor, random); });
  }

  const GeometricOp& op_;
  Motion motion_;
};

}  // namespace

std::optional<Size> GeometricOp::output_size(std::optional<Size> /*input*/) const {
  return std::nullopt;
}

Motion GeometricOp::motion(const Feature& /*input*/) const {
  return {.moves = true, .crops = true, .mirrors = true};
}

Feature GeometricOp::output(const Feature& input) const {
  const Feature pixels = require_interleaved(input);
  return with_size(pixels, output_size(size_of(pixels)));
}

void GeometricOp::apply(const Tensor& input, Random random, Slot& output) const {
  apply_by_step(*this, input, random, output);
}

StepPtr GeometricOp::step(const OpSite& site) const {
  return std::make_shared<GeometricStep>(*this, site);
}

}  // namespace feedline::image
